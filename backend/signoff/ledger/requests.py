"""Questions put to people, and how each one ended.

    open -> answered | rejected | edited | expired | withdrawn
    open -> approved -> done | failed | stale | unknown -> done | failed

Every change of status is conditional on the status before, and is audited in the same transaction.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from signoff.errors import Conflict, NotFound
from signoff.ledger import audit
from signoff.ledger.queries import iso, page
from signoff.ledger.tables import requests, threads

SIGNED = ("approved", "done", "failed", "stale", "unknown")
REVIEW = "review"
GRACE_SECONDS = 2.0  # for the run that brings a decision to start, before the keeper looks

_column = requests.c
_GET = select(requests).where(_column.request_id == bindparam("id"))
_AT_PLACE = select(requests).where(_column.place == bindparam("place"))
_UNFINISHED = select(requests).where(
    _column.thread_id == bindparam("thread"),
    (_column.status == "open") | _column.due_at.is_not(None),
    _column.kind != REVIEW,
)
_SINCE_MESSAGE = (
    select(requests)
    .where(
        _column.thread_id == bindparam("thread"),
        _column.origin == bindparam("origin"),
        _column.kind != REVIEW,
    )
    .order_by(_column.created_at)
)
_CHANGE = update(requests).where(_column.request_id == bindparam("id"), _column.status == bindparam("was"))
_ADD = insert(requests)


@dataclass(frozen=True, kw_only=True)
class Request:
    request_id: str
    place: str
    checkpoint_id: str | None = None
    fingerprint: str | None = None
    team: str
    thread_id: str | None
    trace_id: str
    origin: str
    graph_id: str | None
    kind: str
    status: str = "open"
    version: str
    requested_by: str
    authors: list[str]
    created_at: float
    expires_at: float | None = None
    decided_by: str | None = None
    decided_at: float | None = None
    comment: str | None = None
    due_at: float | None = None
    nudges: int = 0
    attempts: int = 0
    notices: int = 0
    value: dict[str, Any]
    action: dict[str, Any] | None = None
    answer: Any = None
    invalid: dict[str, Any] | None = None
    memo: dict[str, Any] | None = None
    outcome: dict[str, Any] | None = None

    @property
    def is_open(self) -> bool:
        return self.status == "open" and (self.expires_at is None or self.expires_at > time.time())

    def why_closed(self) -> str:
        if self.status in ("open", "expired"):
            return f"This question expired at {iso(self.expires_at or 0)}."
        if self.status == "withdrawn":
            return f"This question was withdrawn: {self.comment}."
        verb = "approved" if self.status in SIGNED else self.status
        return f"This question was already {verb} by {self.decided_by} at {iso(self.decided_at or 0)}."


def _all(db: Connection, query: Any, parameters: dict[str, Any] | None = None) -> list[Request]:
    return [Request(**row) for row in db.execute(query, parameters).mappings()]


def find(db: Connection, request_id: str) -> Request | None:
    return next(iter(_all(db, _GET, {"id": request_id})), None)


def get(db: Connection, team: str, request_id: str) -> Request:
    request = find(db, request_id)
    if request is None or request.team != team:
        raise NotFound(f"Request {request_id} was not found.")
    return request


def at_place(db: Connection, place: str) -> Request | None:
    return next(iter(_all(db, _AT_PLACE, {"place": place})), None)


def unfinished(db: Connection, thread_id: str) -> list[Request]:
    """The thread's questions that are open, or decided but not yet heard by the graph."""
    return _all(db, _UNFINISHED, {"thread": thread_id})


def since_message(db: Connection, thread_id: str, origin: str) -> list[Request]:
    """Oldest first."""
    return _all(db, _SINCE_MESSAGE, {"thread": thread_id, "origin": origin})


def with_status(db: Connection, status: str) -> list[Request]:
    return _all(db, select(requests).where(_column.status == status))


def add(db: Connection, request: Request) -> Request:
    db.execute(_ADD, vars(request))
    shown = {key: item for key, item in request.value.items() if key not in _FORMATS}
    note(
        db, request, "question", request.requested_by, **shown, action=request.action, version=request.version
    )
    return request


_FORMATS = ("expected_format", "action_requests", "review_configs", "action", "version")


def note(db: Connection, request: Request, type: str, actor: str | None, /, **data: Any) -> None:
    audit.record(db, request.team, request.trace_id, type, actor, **data | {"request_id": request.request_id})


def change(db: Connection, request: Request, **values: Any) -> Request:
    if not db.execute(_CHANGE, {"id": request.request_id, "was": request.status, **values}).rowcount:
        raise Conflict(get(db, request.team, request.request_id).why_closed())
    return replace(request, **values)


def decide(
    db: Connection, request: Request, status: str, by: str, answer: Any, comment: str | None
) -> Request:
    if not request.is_open:
        raise Conflict(request.why_closed())
    now = time.time()
    note(db, request, "decision", by, status=status, answer=answer, comment=comment)
    decided = {"decided_by": by, "decided_at": now, "comment": comment, "answer": answer, "invalid": None}
    due_at = None if request.kind == REVIEW else now + GRACE_SECONDS
    return change(db, request, status=status, due_at=due_at, nudges=0, **decided)


def refuse_answer(db: Connection, request: Request, by: str | None, received: Any, error: str) -> Request:
    """The question stays open, or opens again when only the graph could see the fault."""
    if request.status not in ("open", "answered", "edited"):
        raise Conflict(request.why_closed())
    note(db, request, "invalid_answer", by, received=received, error=error)
    undecided = dict.fromkeys(("decided_by", "decided_at", "comment", "answer", "due_at"))
    return change(db, request, status="open", invalid={"error": error, "received": received}, **undecided)


def withdraw(db: Connection, thread_id: str, by: str | None, reason: str, *, keep: str | None = None) -> None:
    """Withdraw the thread's open questions, apart from those asked at checkpoint `keep`."""
    for request in unfinished(db, thread_id):
        if request.status == "open" and (keep is None or request.checkpoint_id != keep):
            note(db, request, "withdrawn", by, reason=reason)
            change(db, request, status="withdrawn", decided_by=by, decided_at=time.time(), comment=reason)


def overdue(db: Connection, limit: int = 200) -> list[Request]:
    return _all(
        db, select(requests).where(_column.status == "open", _column.expires_at <= time.time()).limit(limit)
    )


def expire(db: Connection) -> None:
    for request in overdue(db):
        note(db, request, "expired", None)
        change(db, request, status="expired", due_at=time.time())


def due(db: Connection, limit: int = 200) -> list[Request]:
    """Decisions that should have taken effect by now."""
    return _all(
        db, select(requests).where(_column.due_at <= time.time()).order_by(_column.due_at).limit(limit)
    )


def count_by_status(db: Connection, team: str) -> dict[str, int]:
    waiting = (_column.team == team, _column.status.in_(("open", "unknown")))
    counted = select(_column.status, func.count()).where(*waiting).group_by(_column.status)
    return {"open": 0, "unknown": 0} | dict(db.execute(counted).all())


def search(
    db: Connection, team: str, statuses: Sequence[str], limit: int, offset: int, **equal: str | None
) -> tuple[list[tuple[Request, str | None]], int]:
    """Requests with their threads' titles: those that wait by urgency, the rest newest first."""
    wanted: list[ColumnElement[bool]] = [_column[name] == value for name, value in equal.items() if value]
    if statuses:
        wanted.append(_column.status.in_({*statuses, *(SIGNED if "approved" in statuses else ())}))
    waiting = bool(statuses) and set(statuses) <= {"open", "unknown"}
    order = _column.expires_at.asc().nulls_last() if waiting else _column.created_at.desc()
    query = select(requests).where(_column.team == team, *wanted).order_by(order, _column.request_id)
    rows, total = page(db, query, limit, offset)
    named = select(threads.c.thread_id, threads.c.title).where(
        threads.c.thread_id.in_({row["thread_id"] for row in rows})
    )
    titles = dict(db.execute(named).all())
    return [(Request(**row), titles.get(row["thread_id"])) for row in rows], total
