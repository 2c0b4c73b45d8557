"""Routing by a model, for what the rules do not find plain."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from signoff.apps.grid.dispatch import state
from signoff.apps.grid.dispatch.routing.clauses import clauses_of
from signoff.apps.grid.dispatch.routing.rules import MAX_CHARACTERS, routed_to
from signoff.apps.grid.dispatch.routing.tasks import Routing, Specialist
from signoff.llm import load_prompt, structured

# With the prompt and examples this stays within 1,500 tokens, even in Chinese at two tokens a character.
MAX_QUESTION_BYTES = 1000
EXAMPLES = (
    ("Who built Transformer 3?", "equipment"),
    ("Find me a recipe for soup", "unrelated"),
    ("Who would be left in the dark by Line 7?", "topology"),
    ("The fitters need to get at Line 9 on Monday", "advice"),
    ("Will it turn rough out there tomorrow?", "weather"),
    ("Is Switch 2 shut, and who is behind it?", "equipment topology"),
    ("线路4要换电杆", "advice"),
    ("线路6吃得消吗", "topology"),
)


class Route(BaseModel):
    """A small model picks one word far better than it fills a list, so the main one stands alone."""

    specialist: Literal["equipment", "weather", "topology", "advice", "unrelated"]
    also: list[Specialist] = Field(default=[], max_length=3)


def _shown(answer: str) -> str:
    first, *also = answer.split()
    return json.dumps({"specialist": first, "also": also})


async def reroute(question: str, by_rules: Routing) -> Routing:
    """The model's choice. It cannot turn away a question that names a device: that goes back to the rules."""
    specialists = await route_by_model(question)
    if not specialists and any(clause.mentions for clause in clauses_of(question[:MAX_CHARACTERS])):
        return by_rules
    return routed_to(specialists, question, by_rules)


async def route_by_model(question: str) -> list[Specialist]:
    examples = [turn for text, answer in EXAMPLES for turn in (("user", text), ("assistant", _shown(answer)))]
    short = question.encode()[:MAX_QUESTION_BYTES].decode(errors="ignore")
    system = load_prompt(state.__file__, "route")
    route = await structured("router", Route, system, short, history=examples, max_tokens=50)
    return [] if route.specialist == "unrelated" else list(dict.fromkeys([route.specialist, *route.also]))
