"""From a request to mails. Recipients always come from the person's own words, never from a model."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel

from signoff.errors import NotFound
from signoff.ledger import read, turns
from signoff.llm import load_prompt, structured
from signoff.supervisor import HANDED_OVER, refers_back
from signoff.workflow import TurnState, current_turn, history

SUBJECT_CHARS = 70
REQUEST_CHARS = 8000


class Draft(BaseModel):
    subject: str
    body: str


class Revision(BaseModel):
    decision: Literal["drop", "revise"]
    subject: str
    body: str


def headline(text: str) -> str:
    line = " ".join(text[:1000].split())
    return line if len(line) <= SUBJECT_CHARS else f"{line[:SUBJECT_CHARS]}…"


def _plain(markdown: str, result: dict[str, Any]) -> str:
    """An answer as a mail's text, with the table that the UI would have drawn under it."""
    pieces = re.split(r"(?ms)^(`{3,})\w*\n(.*?)\n\1$", markdown)
    prose = (re.sub(r"\\([^\w\s]|_)|\*\*|`", lambda found: found[1] or "", piece) for piece in pieces[::3])
    text = "".join(words + code for words, code in zip(prose, [*pieces[2::3], ""], strict=True))
    if "rows" not in result:
        return text
    rows = (
        [("" if cell is None else str(cell)) for cell in row] for row in [result["columns"], *result["rows"]]
    )
    return text + "\n\n" + "\n".join(" | ".join(row) for row in rows)


async def passed_on(state: TurnState, request: str) -> Draft | None:
    """The answers that "mail it" speaks of, word for word."""
    pairs = [(asked, answer) for asked, answer in pairwise(state["messages"]) if answer.type == "ai"]
    found = [
        (asked.text, _plain(answer.text, answer.additional_kwargs[HANDED_OVER]))
        for asked, answer in pairs
        if HANDED_OVER in answer.additional_kwargs and "mails" not in answer.additional_kwargs[HANDED_OVER]
    ]
    if not found and pairs and refers_back(request):
        asked, answer = pairs[-1]
        result, trace_id = {}, answer.additional_kwargs.get("signoff", {}).get("trace_id", "")
        with suppress(NotFound):
            result = (await read(turns.result, (await current_turn()).team, trace_id))["result"]
        found = [(asked.text, _plain(answer.text, result))]
    if not found:
        return None
    topic = re.sub(r"(?i)^(?:please )?(?:e-?mail|mail|send|check)\b|(?:to )?\S+@\S+", "", found[0][0][:1000])
    return Draft(subject=headline(topic), body="\n\n".join(text for _, text in found))


async def by_model(state: TurnState, request: str) -> Draft:
    system = load_prompt(__file__, "mail")
    return await structured(
        "email", Draft, system, request[:REQUEST_CHARS], history=history(state), max_tokens=800
    )


async def revised(request: str, mail: dict[str, Any], comment: str) -> Revision:
    shown = f"Subject: {mail['subject']}\n\n{mail['body'][:REQUEST_CHARS]}"
    told = f"Request: {request[:REQUEST_CHARS]}\n\n{shown}\n\nComment: {comment}"
    return await structured("email", Revision, load_prompt(__file__, "revise_mail"), told, max_tokens=800)
