"""Scores a router on labelled questions."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from signoff.errors import Problem
from signoff.graphs.dispatch.routing.rules import TASKS, Routing, route_by_rules, routed_to

By = Literal["rules", "model", "both"]
QUESTIONS = Path(__file__).with_name("questions.txt")


@dataclass(frozen=True)
class Example:
    question: str
    route: list[str]


@dataclass(frozen=True)
class Mark:
    question: str
    expected: list[str]
    routed: list[str]
    verdict: Literal["right", "asked", "wrong", "failed"]


def read_examples(path: Path = QUESTIONS) -> list[Example]:
    """Each line is specialists joined by +, or `none`, then a space and the question."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    examples = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        label, *question = line.split(maxsplit=1)
        route = set(label.lower().split("+")) - {"none"}
        if not question or not route <= TASKS.keys():
            raise Problem(
                f"{path}, line {number}: begin with none, or any of {'+'.join(TASKS)}, then the question."
            )
        examples.append(Example(question[0].strip(), sorted(route)))
    if not examples:
        raise Problem(f"{path} holds no question.")
    return examples


async def _route(question: str, by: By) -> Routing:
    routing = route_by_rules(question)
    if by == "rules" or (by == "both" and routing.plain):
        return routing
    from signoff.graphs.dispatch.routing.model import route_by_model

    return routed_to(await route_by_model(question), question, routing)


async def _mark(example: Example, by: By) -> Mark:
    try:
        routing = await _route(example.question, by)
    except Problem as problem:
        if problem.code != "model_unusable":
            raise
        return Mark(example.question, example.route, [], "failed")
    routed: list[str] = sorted(routing.route)
    if routing.unsure:
        return Mark(example.question, example.route, routed, "asked")
    return Mark(example.question, example.route, routed, "right" if routed == example.route else "wrong")


def score(examples: list[Example], by: By = "rules", progress: Callable[[int], object] = int) -> list[Mark]:
    """`both` is the graph's way: rules for the plain questions, and the model for the rest."""

    async def mark_all() -> list[Mark]:
        marks = []
        for example in examples:
            marks.append(await _mark(example, by))
            progress(1)
        return marks

    return asyncio.run(mark_all())
