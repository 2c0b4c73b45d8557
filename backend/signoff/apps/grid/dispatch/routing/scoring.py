"""Scores a router on labelled questions."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from signoff.apps.grid.dispatch.routing.examples import Example
from signoff.apps.grid.dispatch.routing.rules import route_by_rules, routed_to
from signoff.apps.grid.dispatch.routing.tasks import Routing
from signoff.errors import Problem

By = Literal["rules", "model", "both"]


@dataclass(frozen=True)
class Mark:
    question: str
    expected: list[str]
    routed: list[str]
    verdict: Literal["right", "asked", "wrong", "failed"]


async def _route(question: str, by: By) -> Routing:
    routing = route_by_rules(question)
    if by == "rules" or (by == "both" and routing.plain):
        return routing
    from signoff.apps.grid.dispatch.routing.model import reroute, route_by_model

    if by == "both":
        return await reroute(question, routing)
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
