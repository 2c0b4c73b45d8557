"""A team's requests, across its threads."""

from datetime import datetime
from typing import Any, Literal, get_args

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool
from sqlalchemy import Connection

from signoff.approvals.actions import settle
from signoff.approvals.answering import close_review, why_not
from signoff.approvals.asking import shown
from signoff.errors import Refused
from signoff.ledger import audit, read, requests, threads, write
from signoff.ledger.people import User
from signoff.ledger.requests import REVIEW, Request
from signoff.server.routes import Caller, Listing, Paging

router = APIRouter(prefix="/api/requests")

Status = Literal[
    "open",
    "answered",
    "approved",
    "rejected",
    "edited",
    "expired",
    "withdrawn",
    "done",
    "failed",
    "stale",
    "unknown",
]


class RequestItem(BaseModel):
    request_id: str
    thread_id: str | None
    thread_title: str | None
    interrupt_id: str | None
    graph_id: str | None
    trace_id: str
    kind: str
    status: Status
    question: str
    value: dict[str, Any]
    version: str
    requested_by: str
    created_at: datetime
    expires_at: datetime | None
    decided_by: str | None
    decided_at: datetime | None
    comment: str | None
    outcome: dict[str, Any] | None
    may_answer: bool
    why_not: str | None


class RequestSummary(BaseModel):
    open: int
    unknown: int
    revision: int


class Review(BaseModel, extra="forbid"):
    comment: str | None = Field(default=None, max_length=10_000)


class Settlement(Review):
    happened: StrictBool


def _item(user: User, request: Request, title: str | None) -> RequestItem:
    if request.status == "unknown":
        reason = None if user.may_sign else "Only an approver or the owner can settle an outcome."
    else:
        reason = why_not(user, request) if request.is_open else request.why_closed()
    derived = {
        "thread_title": title,
        "interrupt_id": None if request.kind == REVIEW else request.request_id,
        "question": request.value["question"],
        "value": shown(request),
        "may_answer": reason is None,
        "why_not": reason,
    }
    return RequestItem.model_validate(vars(request) | derived)


def _one(db: Connection, user: User, request_id: str) -> RequestItem:
    request = requests.get(db, user.team, request_id)
    thread = threads.find(db, request.thread_id or "")
    return _item(user, request, thread.title if thread else None)


@router.get("")
async def list_requests(
    caller: Caller,
    paging: Paging,
    status: str = "",
    kind: str | None = None,
    thread_id: str | None = None,
    graph_id: str | None = None,
) -> Listing[RequestItem]:
    statuses = [name for name in status.split(",") if name not in ("", "all")]
    if not set(statuses) <= set(get_args(Status)):
        raise Refused(f"status takes {', '.join(get_args(Status))}.")

    def search(db: Connection) -> Listing[RequestItem]:
        equal = {"kind": kind, "thread_id": thread_id, "graph_id": graph_id}
        found, total = requests.search(db, caller.team, statuses, paging.limit, paging.offset, **equal)
        return Listing[RequestItem](items=[_item(caller, *pair) for pair in found], total=total)

    return await read(search)


@router.get("/summary")
async def summary(caller: Caller) -> RequestSummary:
    team = caller.team
    return await read(
        lambda db: RequestSummary(revision=audit.latest(db, team), **requests.count_by_status(db, team))
    )


@router.get("/{request_id}")
async def get_request(caller: Caller, request_id: str) -> RequestItem:
    return await read(_one, caller, request_id)


@router.post("/{request_id}/settle")
async def settle_request(caller: Caller, request_id: str, body: Settlement) -> RequestItem:
    await write(settle, caller, request_id, body.happened, body.comment)
    return await read(_one, caller, request_id)


@router.post("/{request_id}/review")
async def review_request(caller: Caller, request_id: str, body: Review) -> RequestItem:
    await write(close_review, caller, request_id, body.comment)
    return await read(_one, caller, request_id)
