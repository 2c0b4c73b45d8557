"""Ties a call of `ask` or `sign_off` to its request, however often the node is run again."""

import hashlib
import json
import time
import uuid
from dataclasses import dataclass, replace
from typing import Any

from langgraph.config import get_config
from sqlalchemy import Connection

from signoff.errors import Refused
from signoff.ledger import requests, threads, turns
from signoff.ledger.engine import dump_json
from signoff.ledger.queries import iso
from signoff.ledger.requests import Request
from signoff.settings import get_settings
from signoff.turn import Turn
from signoff.version import build_version


def digest(*parts: Any) -> str:
    return hashlib.sha256(dump_json(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Place:
    """One call in one task. A fork or a copy has other tasks, so it asks anew."""

    key: str
    checkpoint_id: str

    def after(self, request: Request) -> "Place":
        """Where the question that follows an edit or a stale preview is asked."""
        return replace(self, key=digest("after", request.request_id))


def this_place(name: str | None) -> Place:
    """Call it before the first `await`, so that concurrent calls keep their order."""
    run = get_config()["configurable"]
    if not run.get("__pregel_checkpointer"):
        raise Refused("A question needs a thread to wait in. Create a thread, and start the run on it.")
    call = name or run["__pregel_scratchpad"].call_counter()
    return Place(digest(run["thread_id"], run["checkpoint_ns"], call), run["checkpoint_map"][""])


def new_request(db: Connection, turn: Turn, place_key: str, value: dict[str, Any], **more: Any) -> Request:
    """Not yet stored. Its id has the shape of an interrupt id, and serves as that too."""
    request_id = uuid.uuid4().hex
    expires_at = more.get("expires_at")
    envelope = {
        "request_id": request_id,
        "trace_id": turn.trace_id,
        "expires_at": expires_at and iso(expires_at),
    }
    return Request(
        request_id=request_id,
        place=place_key,
        team=turn.team,
        thread_id=turn.thread_id,
        trace_id=turn.trace_id,
        origin=turn.origin,
        graph_id=turn.graph_id,
        kind=value["kind"],
        version=build_version(),
        requested_by=turn.user,
        authors=turns.get(db, turn.trace_id).authors,
        created_at=time.time(),
        value=json.loads(dump_json(value | envelope)),
        **more,
    )


def open_request(
    db: Connection, turn: Turn, place: Place, value: dict[str, Any], action: dict[str, Any] | None
) -> Request:
    if raced := requests.at_place(db, place.key):
        return raced
    assert turn.thread_id
    # The turn that asks is the thread's current one, whatever was queued behind it and then cancelled.
    threads.change(db, turn.thread_id, trace_id=turn.trace_id)
    fingerprint = digest(action or value)
    waiting = requests.unfinished(db, turn.thread_id)
    for earlier in waiting:
        # A state edit gives the waiting task a new id. The same question keeps its request.
        if earlier.fingerprint == fingerprint and earlier.checkpoint_id != place.checkpoint_id:
            return requests.change(db, earlier, place=place.key, checkpoint_id=place.checkpoint_id)
    if waiting:
        requests.withdraw(db, turn.thread_id, None, "the thread went another way", keep=place.checkpoint_id)
    expires_at = time.time() + get_settings().approval_ttl
    where = {"checkpoint_id": place.checkpoint_id, "fingerprint": fingerprint}
    return requests.add(
        db, new_request(db, turn, place.key, value, action=action, expires_at=expires_at, **where)
    )
