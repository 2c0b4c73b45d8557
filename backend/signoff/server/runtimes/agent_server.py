"""What holds on each of the Agent Server's runtimes: the embedded one, `langgraph dev` and LangGraph's image.

Its auth hooks can refuse a run but cannot change how it is queued, and they do not learn of a copy's id.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Any
from uuid import UUID

from langgraph_api import graph
from langgraph_api.feature_flags import IS_POSTGRES_OR_GRPC_BACKEND
from langgraph_api.utils import get_auth_ctx
from starlette.exceptions import HTTPException

from signoff.assistants import default_assistant_id
from signoff.ledger import look_up, threads, write
from signoff.ledger.people import User
from signoff.patching import wrap
from signoff.registry import require
from signoff.server.gate import assistant_to_resume
from signoff.server.project import graph_of

if IS_POSTGRES_OR_GRPC_BACKEND:
    from langgraph_api.grpc.ops import Assistants, Runs, Threads
else:
    from langgraph_runtime.ops import Assistants, Runs, Threads

Row = dict[str, Any]
Stock = Callable[..., Awaitable[Any]]


async def stream_of(rows: Iterable[Row]) -> AsyncIterator[Row]:
    for row in rows:
        yield row


def is_answer(run_kwargs: Row) -> bool:
    return (run_kwargs.get("command") or {}).get("resume") is not None


async def _exists(conn: Any, assistant_id: str) -> bool:
    try:
        return bool(graph_of(assistant_id) or [row async for row in await Assistants.get(conn, assistant_id)])
    except HTTPException:
        return False


async def _put(stock: Stock, conn: Any, assistant_id: Any, kwargs: Row, **options: Any) -> Any:
    if is_answer(kwargs):
        # The gate records the answer, so its run must neither be refused nor cut another one off.
        options |= {"multitask_strategy": "enqueue", "prevent_insert_if_inflight": False, "after_seconds": 0}
        if asked := await look_up(assistant_to_resume, str(options.get("thread_id")), graph_of(assistant_id)):
            proposer, graph_id = asked
            assistant_id = UUID(proposer if await _exists(conn, proposer) else default_assistant_id(graph_id))
    return await stock(conn, assistant_id, kwargs, **options)


async def _copy(stock: Stock, conn: Any, thread_id: Any, **options: Any) -> Any:
    copies = [row async for row in await stock(conn, thread_id, **options)]
    for row in copies:
        user = User(*get_auth_ctx().permissions)
        await write(threads.note_copy, user, str(UUID(str(thread_id))), str(row["thread_id"]))
    return stream_of(copies)


def _assistant_id(stock: Callable[[str], str], given: str) -> str:
    """An absent app's graph would be called an invalid assistant, before the gate could say why."""
    if (found := stock(given)) == given:
        require("graphs", given)
    return found


def adapt() -> None:
    wrap(graph, "get_assistant_id", _assistant_id)
    wrap(Runs, "put", _put)
    wrap(Threads, "copy", _copy)
