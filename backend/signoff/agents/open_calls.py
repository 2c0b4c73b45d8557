"""Tool calls that a new message cut off. Endpoints refuse a conversation that leaves one unanswered."""

from collections.abc import Sequence
from contextlib import suppress

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from sqlalchemy import Connection

from signoff.errors import NotFound
from signoff.ledger import requests, turns
from signoff.ledger.engine import dump_json
from signoff.ledger.models import SIGNED, Request


def open_calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    answered = {message.tool_call_id for message in messages if isinstance(message, ToolMessage)}
    made = (call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls)
    return [call for call in made if call["id"] not in answered]


def asked_in(db: Connection, thread_id: str, trace_id: str) -> list[Request]:
    with suppress(NotFound):
        return requests.since_message(db, thread_id, turns.get(db, trace_id).origin)
    return []


def _fate(call: ToolCall, asked: list[Request]) -> str:
    """From the ledger: one of several calls may have been signed and done while the others waited."""

    def is_for_call(request: Request) -> bool:
        action = request.action
        return (
            action is not None and action.name == call["name"] and action.args | call["args"] == action.args
        )

    request = next(filter(is_for_call, reversed(asked)), None)
    if request is None:
        return "A new message came before this call's result was recorded."
    asked.remove(request)
    for later in asked:
        request = later if later.question.replaces == request.request_id else request
    if request.status in SIGNED:
        signed = dump_json(request.call.args)
        ending = dump_json(request.outcome.as_dict() if request.outcome else {})
        return f"Approved as {signed}. Status: {request.status}. {ending}"
    return f"{request.why_closed()} Nothing was done."


def closed(messages: Sequence[AnyMessage], asked: list[Request]) -> list[AnyMessage]:
    """The conversation, with an answer after each open call."""
    unanswered = open_calls(messages)
    whole: list[AnyMessage] = []
    for message in messages:
        whole.append(message)
        for call in message.tool_calls if isinstance(message, AIMessage) else []:
            if call in unanswered:
                whole.append(ToolMessage(_fate(call, asked), tool_call_id=call["id"], name=call["name"]))
    return whole
