"""Choose the next step. The model is asked only where the state leaves a choice."""

from typing import Literal

from langgraph.types import Command
from pydantic import BaseModel

from signoff.apps.documents.authoring.citations import one_line
from signoff.apps.documents.authoring.review import cap_reached, decide, out_of_tokens
from signoff.apps.documents.research.planning import MAX_DIRECTION_CHARS
from signoff.apps.documents.research.researcher import evidence, send_out
from signoff.apps.documents.research.state import State
from signoff.language import Say, language_of
from signoff.llm import ModelError, load_prompt, structured

Next = Command[Literal["researcher", "writer", "critic", "report"]]


class Step(BaseModel):
    next: Literal["researcher", "writer"]
    search: str


async def _go(to: Literal["writer", "critic", "report"], reason: str, degraded: str | None = None) -> Next:
    update = await decide("supervisor", to, reason)
    return Command(update=update | {"degraded": [degraded] if degraded else []}, goto=to)


async def _research(state: State, directions: list[str], by: Literal["rules", "model"]) -> Next:
    update = await decide("supervisor", "researcher", " · ".join(directions), by)
    return Command(update=update | {"stage": "researched"}, goto=send_out(directions, len(state["findings"])))


async def _choose(state: State, say: Say) -> Next:
    """The critic's faults may need more evidence, or only better writing."""
    searched = [finding["direction"] for finding in state["findings"].values()]
    faults = state["attempts"][-1]["faults"]
    situation = "\n".join([f"Task: {state['task']}", "Searched:", *searched, "Faults:", *faults])
    reason = say("The critic's faults need a rewrite.", "评审指出的问题需要改写。")
    try:
        step = await structured(
            "supervisor", Step, load_prompt(__file__, "supervisor"), situation, max_tokens=100
        )
    except ModelError as error:
        return await _go("writer", reason, f"{error.message} The supervisor's step was chosen by rule.")
    if step.next == "writer":
        return Command(update=await decide("supervisor", "writer", reason, "model"), goto="writer")
    search = one_line(step.search)[:MAX_DIRECTION_CHARS]
    if search and search.casefold() not in map(str.casefold, searched):
        return await _research(state, [search], "model")
    return await _go(
        "writer", reason, "The supervisor asked for no new search, so its step was chosen by rule."
    )


async def supervisor(state: State) -> Next:
    """Every way back to here passes the writer within two steps, so the cap on drafts ends the loop."""
    say, stage = language_of(state["task"]), state["stage"]
    if stage == "planned":
        return await _research(state, state["plan"], "rules")
    if stage == "passed":
        return await _go("report", say("The critic passed the draft.", "评审已通过。"))
    if stage == "stuck":
        return await _go("report", say("The model could not go on.", "模型无法继续。"))
    if not evidence(state["findings"]):
        return await _go("report", say("Nothing was found to cite.", "没有找到可引用的内容。"))
    if cap := await (out_of_tokens(say) if stage == "drafted" else cap_reached(state["drafts"], say)):
        return await _go("report", cap, cap)
    if stage == "researched":
        return await _go("writer", say("The evidence is in.", "证据已收集。"))
    if stage == "miscited":
        return await _go("writer", say("Citations failed their check.", "引用未通过核查。"))
    if stage == "drafted":
        return await _go("critic", say("The citations passed their check.", "引用已通过核查。"))
    return await _choose(state, say)
