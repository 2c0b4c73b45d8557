"""Wires a router, a supervisor and the specialists. Only the router calls a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

from langgraph.types import Command, Send

from signoff.errors import Refused
from signoff.language import is_chinese
from signoff.supervisor.handoff import Graph, Job, job_for, node_for
from signoff.supervisor.plan import Example, Part, Specialist, State
from signoff.supervisor.routing import Router, route_of
from signoff.supervisor.statuses import overall_status
from signoff.workflow import BEGIN, FINISH, Update, as_text, question_text, reply, workflow
from signoff.workflow.builder import NOT_DRAWN

TITLE_CHARS = 80


def build_supervisor(
    specialists: Sequence[Specialist],
    *,
    name: str = "supervisor",
    examples: Sequence[Example] = (),
    most_handoffs: int = 10,
    absent: Mapping[str, str] = MappingProxyType({}),
) -> Graph:
    """Rules try the specialists in this order, and the last one takes what no other does.

    `absent` says why each of some former specialists is gone, for the threads that still wait inside one.
    """
    by_name = {specialist.name: specialist for specialist in specialists}
    if not specialists or len(by_name) < len(specialists):
        raise ValueError("A supervisor needs specialists, each with a name of its own.")

    async def supervise(state: State) -> Command[Any]:
        if ready := _ready(state, most_handoffs):
            return Command(goto=[Send(state["steps"][at]["specialist"], job_for(at, state)) for at in ready])
        return Command(update=_answer(state, most_handoffs), goto=FINISH)

    builder = workflow(State)
    builder.add_node("router", Router(by_name, examples).route)
    builder.add_node("supervisor", supervise, destinations=(*by_name, FINISH))
    builder.add_edge(BEGIN, "router").add_edge("router", "supervisor")
    for specialist in specialists:
        builder.add_node(specialist.name, node_for(specialist), input_schema=Job)  # type: ignore[arg-type]
        builder.add_edge(specialist.name, "supervisor")
    for gone, reason in absent.items():
        node = node_for(Specialist(gone, "", partial(_refuse, reason)))
        builder.add_node(gone, node, input_schema=Job, metadata={NOT_DRAWN: True})  # type: ignore[arg-type]
        builder.add_edge(gone, "supervisor")
    return builder.compile(name=name)


async def _refuse(reason: str, _: Any) -> Update:
    raise Refused(reason)


def _ready(state: State, most_handoffs: int) -> list[int]:
    """A step that needs one which was rejected, or failed, is never ready."""
    done = {int(at) for at, part in state["parts"].items() if part["result"]["status"] == "done"}
    return [
        at
        for at, step in enumerate(state["steps"][:most_handoffs])
        if str(at) not in state["parts"] and done.issuperset(step["needs"])
    ]


def _answer(state: State, most_handoffs: int) -> Update:
    steps, chinese = state["steps"], is_chinese(question_text(state))
    parts: dict[str, Part] = {}
    seen: Counter[str] = Counter()
    sections, not_done = [], []
    for at, step in enumerate(steps):
        name, words = step["specialist"], " ".join(step["request"].split())
        title = as_text(words if len(words) <= TITLE_CHARS else f"{words[:TITLE_CHARS]}…")
        if part := state["parts"].get(str(at)):
            seen[name] += 1
            parts[name if seen[name] == 1 else f"{name} {seen[name]}"] = part
            sections.append(f"**{name}**\n\n{part['answer']}" if steps[1:] else part["answer"])
            continue
        not_done.append(step["request"])
        if at >= most_handoffs:
            why = (
                f"每条消息最多 {most_handoffs} 步" if chinese else f"a message gets {most_handoffs} hand-offs"
            )
        else:
            why = "它依赖的前一步未完成" if chinese else "it needs an earlier step that was not completed"
        sections.append(f"未执行（{why}）：{title}" if chinese else f"Not done, as {why}: {title}")
    results = {name: part["result"] for name, part in parts.items()}
    statuses = [result["status"] for result in results.values()]
    result = dict(results[steps[0]["specialist"]]) if len(steps) == 1 else {}
    result |= {"route": route_of(steps), "parts": results} | ({"not_done": not_done} if not_done else {})
    degraded = []
    if len(steps) > most_handoffs:
        statuses.append("failed")
        degraded = [f"The budget of {most_handoffs} hand-offs ran out, so the answer is partial."]
    result["status"] = overall_status(statuses)
    last = steps[max(map(int, state["parts"]), default=0)]["specialist"]
    return reply("\n\n".join(sections), **result) | {
        "degraded": degraded,
        "parts": None,
        "last_specialist": last,
    }
