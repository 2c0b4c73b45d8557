"""Routing by a model, for what the rules do not find plain."""

from typing import Literal

from pydantic import BaseModel, Field

from signoff.graphs.dispatch import state
from signoff.graphs.dispatch.routing.tasks import Specialist
from signoff.llm import load_prompt, structured

# With the prompt and examples this stays within 1,500 tokens, even in Chinese at two tokens a character.
MAX_QUESTION_BYTES = 1000
EXAMPLES = (
    ("Who built Transformer 3?", ["equipment"]),
    ("Find me a recipe for soup", ["none"]),
    ("Is Line 7 struggling this evening?", ["topology"]),
    ("The fitters want Line 9 on Monday", ["advice"]),
    ("外面会不会变得很糟？", ["weather"]),
    ("How do I reset my password?", ["none"]),
    ("Is Switch 2 shut, and who is behind it?", ["equipment", "topology"]),
)


class Route(BaseModel):
    specialists: list[Literal["equipment", "weather", "topology", "advice", "none"]] = Field(max_length=4)


async def route_by_model(question: str) -> list[Specialist]:
    examples = [
        turn
        for text, answer in EXAMPLES
        for turn in (
            ("user", text),
            ("assistant", Route.model_validate({"specialists": answer}).model_dump_json()),
        )
    ]
    short = question.encode()[:MAX_QUESTION_BYTES].decode(errors="ignore")
    system = load_prompt(state.__file__, "route")
    route = await structured("router", Route, system, short, history=examples, max_tokens=40)
    return list(dict.fromkeys(name for name in route.specialists if name != "none"))
