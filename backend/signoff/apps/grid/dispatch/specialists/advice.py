"""What to switch. It drafts and checks; only a signature issues an order."""

import re

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders import book
from signoff.apps.grid.dispatch.orders.action import arguments_for
from signoff.apps.grid.dispatch.orders.positions import Positions, load_positions
from signoff.apps.grid.dispatch.orders.sheet import Text, title_of
from signoff.apps.grid.dispatch.page import Markdown
from signoff.apps.grid.dispatch.specialists.query import Data, Query, Skill, plain
from signoff.apps.grid.network.model import Goal, GridProblem, Limits, Plan, Tag
from signoff.sources import Sources
from signoff.tools import tool

GOALS: dict[str, Goal] = {"isolate": "isolate", "restore": "restore", "fault": "fault", "relieve": "relieve"}
_SHED = re.compile(
    r"\b(?:with|allow\w*|accept\w*|permit\w*|even if (?:we|it|you)) (?:some )?(?:load[ -])?shed"
    r"|(?<!不)(?:允许|可以?)[甩切限]负荷",
    re.IGNORECASE,
)
_DESPITE = re.compile(r"despite (?:the )?(?:existing )?violations|(?<!不)允许现有越限", re.IGNORECASE)
_BELOW = re.compile(r"(?:\b(?:below|under|to|within)|到|至|低于|控制在) ?(\d{1,3}(?:\.\d+)?) ?(?:%|percent)")
_LEAD_IN = re.compile(r"[^:：,，;；\n\d]{1,120}[:：]")
_IT = re.compile(r"\bit\b|它", re.IGNORECASE | re.ASCII)


@tool(timeout=300)
def draft_order(query: Query, sources: Sources) -> Data:
    now = load_positions(sources)
    target = next(iter(query.devices), None)
    goal = GOALS.get(query.task) or _evident_goal(now, target)
    below = _BELOW.search(query.question)
    plan = grid.plan(
        now.network,
        now.state,
        goal,
        target,
        shed=bool(_SHED.search(query.question)),
        limits=Limits(tolerate_existing=bool(_DESPITE.search(query.question))),
        below=float(below[1]) if below else None,
    )
    if goal == "fault" and plan.order and book.conflict_with(sources.team, now.network, plan.order):
        # A fault cannot wait for the other order, so look for a way round its switches.
        held = [Tag(device=key) for key in book.claimed_switches(sources.team, now.network)]
        around = grid.plan(
            now.network, now.state.model_copy(update={"tags": now.state.tags + held}), goal, target
        )
        plan = around if around.order else plan
    return _offer(plan, now, query, sources) | {"about": now.network.device(target).name if target else None}


def _evident_goal(now: Positions, target: str | None) -> Goal:
    """For "what do I do about Line 5?": whatever its condition calls for."""
    if target is None:
        return "relieve"
    facts = grid.describe(now.network, now.state, target)
    if not facts.energised:
        return "restore"
    return "relieve" if (facts.loading_percent or 0) > 100 else "isolate"


@tool(timeout=300)
def check_order(query: Query, sources: Sources) -> Data:
    now, text = load_positions(sources), query.text
    if (lead := _LEAD_IN.match(text)) and not grid.find_devices(now.network, lead[0]):
        text = text[lead.end() :]
    if query.devices:  # a follow-up: "open it"
        text = _IT.sub(query.devices[0], text, count=1)
    try:
        steps = grid.parse_order(now.network, text)
    except GridProblem as problem:
        return {"refused": True, "unreadable": plain(problem.note)}
    plan = grid.check_steps(now.network, now.state, steps, shed=bool(_SHED.search(query.question)))
    data = _offer(plan, now, query, sources) | {
        "subjects": list(dict.fromkeys(step.device.key for step in steps))
    }
    if plan.verdict and (number := plan.verdict.failed_step):
        data |= {"failed_step": number, "step": plain(steps[number - 1])}
        data["leaves_loop"] = plan.verdict.checks[-1].rule == "radial"
    return data


def _offer(plan: Plan, now: Positions, query: Query, sources: Sources) -> Data:
    reasons = [Text.of(reason) for reason in plan.reasons]
    if plan.order and plan.verdict:
        if not (conflict := book.conflict_with(sources.team, now.network, plan.order)):
            return {
                "title": plain(title_of(plan.order)),
                "lost_load_mw": float(plan.order.lost_load_mw),
                "warnings": [plain(Text.of(warning)) for warning in plan.verdict.warnings],
                "proposal": plain(arguments_for(plan.order, query.language)),
            }
        reasons.append(conflict)
    needless = any(reason.code in ("nothing_to_do", "nothing_overloaded") for reason in plan.reasons)
    return {
        "refused": not needless,
        "reasons": [plain(reason) for reason in reasons],
        "within_limit": needless and query.task == "relieve" and not _BELOW.search(query.question),
    }


def write_advice(page: Markdown, data: Data) -> None:
    if "proposal" in data:
        page.say(
            "**{title}.** The order as drafted passes every check and loses {lost_load_mw} MW of load. "
            "It is not issued until it is signed.",
            "**{title}。**所拟操作票通过全部校核，损失负荷 {lost_load_mw} MW。签字后方可生效。",
            **data,
        )
        page.bullets(data["warnings"])
    elif "unreadable" in data:
        page.add(page.show(data["unreadable"]))
    else:
        if "failed_step" in data:
            page.say(
                "**Step {failed_step} fails** ({step}).", "**第 {failed_step} 步不通过**（{step}）。", **data
            )
        elif data.get("about"):
            page.say("**No order is offered for {about}.**", "**未生成 {about} 的操作票。**", **data)
        else:
            page.say("**No order is offered.**", "**未生成操作票。**")
        page.bullets(data["reasons"])
        if data["within_limit"]:
            page.say(
                "To move load all the same, ask to get it below a percentage.",
                "如仍需转移负荷，请说明要降到百分之多少。",
            )
        if data.get("leaves_loop"):
            page.say(
                "A loop may stay closed during a transfer. Add the switch that opens it again, "
                "or ask what happens if this one is closed.",
                "转供期间可以短时合环。请补上解环的开关，或询问合上该开关会怎样。",
            )


_DRAFT = Skill(("the switching order", "操作票"), draft_order, write_advice)
_CHECK = Skill(("the check of the order", "操作票校核"), check_order, write_advice)
SKILLS = dict.fromkeys([*GOALS, "advise"], _DRAFT) | {"check": _CHECK, "operate": _CHECK}
