"""The Agent Server's hooks. They keep each team to its own things, and lead every run through the gate."""

from collections.abc import Awaitable, Callable
from typing import Any

from langgraph_sdk import Auth

from signoff.errors import Forbidden, Problem
from signoff.ledger import people, read, threads, turns, write
from signoff.ledger.people import THE_OWNER, User
from signoff.server.gate import CHECKPOINT_KEYS, RunRequest, admit
from signoff.server.guard import http_status
from signoff.server.project import graph_of
from signoff.server.tokens import USER_KEY
from signoff.turn import TRACE_KEY

Value = dict[str, Any]
Filter = dict[str, Any] | None
_READS = ("read", "search", "get", "list_namespaces")

auth = Auth()


@auth.authenticate
async def authenticate(scope: dict[str, Any]) -> Auth.types.MinimalUserDict:
    """The guard has already checked the token."""
    user: User | None = scope.get(USER_KEY)
    if user is None:
        raise Auth.exceptions.HTTPException(401, "Send a valid token.")
    return {
        "identity": user.name,
        "display_name": user.name,
        "permissions": [user.name, user.team, user.role],
    }


async def _caller(ctx: Auth.types.AuthContext) -> User:
    if len(ctx.permissions) == 3:
        return User(*ctx.permissions)
    # A cron job keeps only the name of whoever made it.
    for user in (THE_OWNER, *await read(people.list_users)):
        if user.name == ctx.user.identity:
            return user
    raise Forbidden(f"{ctx.user.identity} has been removed.")


def _stamp(user: User, value: Value) -> Value:
    """Mark what is being made or changed as the team's, whatever the client wrote."""
    if value.get("metadata") is None:
        value["metadata"] = {}
    metadata: Value = value["metadata"]
    metadata["team"] = user.team
    if metadata.get("created_by") == "system":
        del metadata["created_by"]
    return metadata


async def _create_run(user: User, value: Value) -> Filter:
    run = value["kwargs"]
    run["config"] = config = run.get("config") or {}
    configurable = config.setdefault("configurable", {})
    start = configurable | (run.get("checkpoint") or {})
    checkpoint_id = (start.get("checkpoint_map") or {}).get("") or start.get("checkpoint_id")
    request = RunRequest(
        thread_id=value.get("thread_id") and str(value["thread_id"]),
        graph_id=graph_of(value.get("assistant_id")),
        input=run.get("input"),
        command=run.get("command"),
        checkpoint_id=checkpoint_id and str(checkpoint_id),
        metadata=_stamp(user, value),
        makes_thread=value.get("if_not_exists") == "create",
        may_not_start=bool(value.get("after_seconds") or value.get("prevent_insert_if_inflight")),
    )
    admission = await write(admit, user, request)
    configurable[TRACE_KEY] = admission.trace_id
    # With no thread there is nothing to store, and LangGraph fails on "sync".
    run["durability"] = "async" if run.get("temporary") else "sync"
    if admission.resume:
        run["command"] = request.steers | {"resume": admission.resume}
        # An open question is at the thread's tip, whatever the client believes.
        run.pop("checkpoint", None)
        for start in CHECKPOINT_KEYS:
            configurable.pop(start, None)
    return {"team": user.team}


async def _on_thread(user: User, action: str, value: Value) -> Filter:
    thread_id = value.get("thread_id") and str(value["thread_id"])
    if action == "create_run":
        return await _create_run(user, value)
    if action == "create":
        metadata = _stamp(user, value)
        if thread_id:
            await write(threads.ensure, user.team, thread_id, metadata)
    elif (
        action == "update" and thread_id and "action" not in value
    ):  # with `action`, a run is being cancelled
        if "metadata" in value:
            await write(threads.patch, user.team, thread_id, _stamp(user, value))
        else:
            await write(turns.note_state_edit, user, thread_id)
    elif action == "delete" and thread_id and "run_id" not in value:
        await write(threads.remove, user, thread_id)
    return {"team": user.team}


async def _on_assistant(user: User, action: str, value: Value) -> Filter:
    if action in _READS:
        return {"$or": [{"team": user.team}, {"created_by": "system"}]}
    return await _on_cron(user, action, value)


async def _on_cron(user: User, action: str, value: Value) -> Filter:
    if action in ("create", "update"):
        _stamp(user, value)
    payload = value.get("payload") or {}
    if payload.get("command"):
        raise Forbidden("A schedule cannot answer questions.")
    if action == "update" and isinstance(payload.get("metadata"), dict):
        _stamp(user, payload)
    return {"team": user.team}


async def _on_store(user: User, action: str, value: Value) -> Filter:
    """The store itself keeps each team to its own items."""
    return None


_HANDLERS: dict[str, Callable[[User, str, Value], Awaitable[Filter]]] = {
    "threads": _on_thread,
    "assistants": _on_assistant,
    "crons": _on_cron,
    "store": _on_store,
}


@auth.on
async def authorize(ctx: Auth.types.AuthContext, value: Any) -> Any:
    try:
        user = await _caller(ctx)
        if ctx.action not in _READS:
            user.require_writer()
        return await _HANDLERS[ctx.resource](user, ctx.action, value)
    except Problem as problem:
        raise Auth.exceptions.HTTPException(http_status(problem), problem.message) from problem
