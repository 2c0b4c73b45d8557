"""The steps that a node calls. They trust the ledger, never the resume value or the graph's state."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar, cast

from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt
from sqlalchemy import Connection

from signoff.approvals.actions import Action, Args, Outcome, carry_out
from signoff.approvals.decisions import DECISION_FORMAT
from signoff.approvals.places import Place, digest, new_request, open_request, this_place
from signoff.approvals.questions import Envelope, InvalidAnswer, Question
from signoff.blocking import in_thread
from signoff.errors import Problem, Refused
from signoff.ledger import read, requests, write
from signoff.ledger.requests import REVIEW, Request
from signoff.tools import reported
from signoff.turn import Turn, current_turn
from signoff.validation import validate_strictly

Answer = TypeVar("Answer")
MOST_STALE_PREVIEWS = 5
_STATUS = {"withdrawn": "rejected", "stale": "failed"}


class Unanswered(Problem):
    """The question expired or was withdrawn. Uncaught, this ends the turn with that status."""


def shown(request: Request) -> dict[str, Any]:
    """The interrupt's value: the question, or the fault in its last answer."""
    if request.invalid is None:
        return request.value
    fault = InvalidAnswer(question=request.value["question"], original=request.value, **request.invalid)
    return fault.model_dump() | {key: request.value[key] for key in Envelope.model_fields}


def _pause(request: Request) -> NoReturn:
    # `interrupt()` would let a node's first id answer its second question too.
    schema = request.value["expected_format"]
    raise GraphInterrupt([Interrupt(shown(request), request.request_id, response_schema=schema)])


def _mark_heard(db: Connection, team: str, request_id: str) -> None:
    requests.change(db, requests.get(db, team, request_id), due_at=None)


async def _heard(request: Request) -> None:
    if request.due_at is not None:
        await write(_mark_heard, request.team, request.request_id)


async def ask(
    question: Question[Answer], *, check: Callable[[Answer], object] | None = None, key: str | None = None
) -> Answer:
    """Pause until a person gives a valid answer. The node then runs again from its top.

    `check` may block, and raises `Problem` or `ValueError` to send the answer back.
    `key` names the call where a node's calls may come in another order when it runs again.
    """
    place = this_place(key)
    request = await read(requests.at_place, place.key)
    if request is None:
        value = question.model_dump(mode="json") | {"expected_format": question.answer_format()}
        request = await write(open_request, await current_turn(), place, value, None)
    if request.status == "answered" and check:
        try:
            await in_thread(check, request.answer)
        except (Problem, ValueError) as fault:
            request = await write(
                requests.refuse_answer, request, request.decided_by, request.answer, str(fault)
            )
    if request.status == "open":
        _pause(request)
    await _heard(request)
    if request.status != "answered":
        raise Unanswered(request.why_closed(), code=_STATUS.get(request.status, request.status))
    return cast(Answer, request.answer)


async def sign_off(
    action: Action[Args], arguments: Args | Mapping[str, Any], *, key: str | None = None
) -> Outcome[Args]:
    """Propose the action, pause for the decision, and carry out what was signed, once.

    An edit, or a preview that no longer holds, is described and asked about afresh.
    """
    place = this_place(key)
    turn = await current_turn()
    proposed = validate_strictly(action.arguments, arguments)
    previous: Request | None = None
    stale_previews = 0
    while True:
        request = await read(requests.at_place, place.key)
        try:
            request = request or await _propose(turn, place, action, proposed, previous)
        except Problem as problem:
            if previous and previous.status == "edited":
                by, edit = previous.decided_by, previous.answer
                _pause(await write(requests.refuse_answer, previous, by, edit, problem.message))
            status = "refused" if isinstance(problem, Refused) else "failed"
            return Outcome(status=status, arguments=proposed, message=problem.message)
        if previous:
            await _heard(previous)
        if request.status == "open":
            _pause(request)
        if request.status == "approved":
            with reported(action.name, (request.action or {})["args"]):
                request = await in_thread(carry_out, turn.team, request.request_id)
        edited = request.status == "edited"
        proposed = validate_strictly(
            action.arguments, request.answer["edited"] if edited else (request.action or {})["args"]
        )
        stale_previews += request.status == "stale"
        if request.status not in ("edited", "stale") or stale_previews >= MOST_STALE_PREVIEWS:
            await _heard(request)
            return _outcome(request, proposed)
        place, previous = place.after(request), request


async def _propose(
    turn: Turn, place: Place, action: Action[Args], args: Args, previous: Request | None
) -> Request:
    value = (await in_thread(action.describe, args, turn.sources)).model_dump(mode="json")
    call = {"name": action.name, "args": args.model_dump(mode="json", by_alias=True)}
    if previous:
        value["replaces"] = previous.request_id
    if previous and previous.outcome:
        value["question"] = f"{previous.outcome['message']} {value['question']}"
    review = {"allowed_decisions": ["approve", "edit", "reject"], "args_schema": action.argument_schema}
    value |= {
        "expected_format": DECISION_FORMAT,
        "action_requests": [call | {"description": value["question"]}],
        "review_configs": [review | {"action_name": action.name}],
    }
    return await write(open_request, turn, place, value, call | {"version": action.version})


def _outcome(request: Request, arguments: Args) -> Outcome[Args]:
    outcome, by = request.outcome or {}, request.decided_by
    remark = f" Comment: {request.comment}" if request.comment else ""
    messages = {
        "done": f"Approved by {by}, and done.",
        "rejected": f"Rejected by {by}. Nothing was done.{remark}",
        "stale": f"The preview was out of date {MOST_STALE_PREVIEWS} times in a row. Nothing was done.",
    }
    message = (
        messages.get(request.status) or outcome.get("message") or f"{request.why_closed()} Nothing was done."
    )
    return Outcome(
        status=_STATUS.get(request.status, request.status),
        arguments=arguments,
        message=message,
        result=outcome.get("result", {}),
        decided_by=by,
        comment=request.comment,
        request_id=request.request_id,
    )


async def request_review(question: str, **details: Any) -> str:
    """List this turn's answer in the inbox for a person to look at. The turn does not wait."""
    turn = await current_turn()
    key = digest(REVIEW, turn.trace_id, question)
    value = {"kind": REVIEW, "question": question, "expected_format": {"type": "object"}, **details}

    def add_once(db: Connection) -> Request:
        return requests.at_place(db, key) or requests.add(db, new_request(db, turn, key, value))

    return (await write(add_once)).request_id
