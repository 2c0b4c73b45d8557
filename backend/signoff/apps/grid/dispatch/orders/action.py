"""Issuing a switching order. Planned, typed or edited, it is offered only if the checker passes it."""

import hashlib
from typing import TYPE_CHECKING, Any, cast, get_args

from pydantic import BaseModel, Field

from signoff.approvals import Action
from signoff.apps import grid
from signoff.apps.grid.dispatch.orders import book
from signoff.apps.grid.dispatch.orders.lightning import lightning_warnings
from signoff.apps.grid.dispatch.orders.positions import Positions, load_positions
from signoff.apps.grid.dispatch.orders.sheet import Sheet, Text, make_sheet, told
from signoff.apps.grid.dispatch.page import Language, figure
from signoff.apps.grid.network import model
from signoff.apps.grid.network.model import MAX_STEPS, Device, Goal, Limits, Order, Plan, Step, make_step
from signoff.apps.grid.questions import SwitchingOrder
from signoff.errors import Problem, Refused
from signoff.sources import Sources

if TYPE_CHECKING:
    from signoff.apps.grid.network.network import Network


class OrderArguments(BaseModel):
    steps: list[dict[str, Any]] = Field(
        default=[], max_length=MAX_STEPS, description="Each has `action`, and `switch` or `device`."
    )
    text: str = Field(default="", max_length=50_000, description="The steps in words, in place of `steps`.")
    goal: Goal = "typed"
    target: str | None = None
    shed: bool = False
    despite_violations: bool = False
    language: Language = "en"
    planned: str = Field(default="", description="Tells the planner's own steps from edited ones.")


def arguments_for(order: Order, language: Language) -> OrderArguments:
    steps = [
        {"action": step.action}
        | ({"device": step.device.key} if step.switch is None else {"switch": step.switch})
        | ({"holder": step.holder} if step.holder else {})
        for step in order.steps
    ]
    target = order.target.key if order.target else None
    return OrderArguments(
        steps=steps,
        goal=order.goal,
        target=target,
        shed=order.shed,
        despite_violations=order.limits.tolerate_existing,
        language=language,
        planned=_mark(order.steps),
    )


def _mark(steps: list[Step]) -> str:
    return hashlib.sha256(repr([(step.action, step.device.key) for step in steps]).encode()).hexdigest()[:12]


def _step(network: "Network", number: int, given: dict[str, Any]) -> Step:
    action, switch, device = given.get("action"), given.get("switch"), given.get("device")
    if isinstance(device, dict):
        device = f"{device.get('kind')}:{device.get('id')}"
    key, holder = device if switch is None else f"switch:{switch}", given.get("holder") or ""
    if action not in (actions := get_args(model.Operation)) or not isinstance(key, str):
        raise Refused(f"Step {number} needs a switch or a device, and an action out of {', '.join(actions)}.")
    return make_step(
        cast(model.Operation, action), network.device(key), holder and network.device(str(holder)).key
    )


def _with_holders(steps: list[Step], target: Device | None) -> list[Step]:
    """Typed tags belong to the work that they protect, so that only its restoration lifts them."""
    worked_on = (
        {target} if target else {step.device for step in steps if step.action in ("prove_dead", "earth")}
    )
    if len(worked_on) != 1:
        return steps
    holder = worked_on.pop().key
    return [
        make_step("tag", step.device, step.holder or holder) if step.action == "tag" else step
        for step in steps
    ]


def _checked(args: OrderArguments, now: Positions) -> Plan:
    from signoff.apps.grid.orders.checker import seal

    network = now.network
    if args.text:
        steps = grid.parse_order(network, args.text)
    else:
        steps = [_step(network, number, given) for number, given in enumerate(args.steps, 1)]
    target = network.device(args.target) if args.target else None
    if args.goal == "typed" or args.planned != _mark(steps):
        must_end_dead = target if args.goal in ("isolate", "fault", "typed") else None
        return grid.check_steps(
            network, now.state, _with_holders(steps, must_end_dead), must_end_dead, args.shed
        )
    limits = Limits(tolerate_existing=args.despite_violations)
    return seal(
        network, now.state, Order(goal=args.goal, target=target, steps=steps, shed=args.shed, limits=limits)
    )


def _question(sheet: Sheet, language: str) -> str:
    count, lost = len(sheet.steps), figure("mw", sheet.lost_load_mw)
    if language == "zh":
        loss = f"损失负荷 {lost} MW" if sheet.lost_load_mw else "不损失负荷"
        return f"是否签发操作票：{sheet.title.text_zh}（共 {count} 步，{loss}）？"
    loss = f"{lost} MW of load lost" if sheet.lost_load_mw else "no load lost"
    return f"Sign this order? {sheet.title.text}: {count} {'step' if count == 1 else 'steps'}, {loss}."


def describe(args: OrderArguments, sources: Sources) -> SwitchingOrder:
    now, language = load_positions(sources), args.language
    try:
        plan = _checked(args, now)
    except Problem as problem:
        raise Refused(told(problem, language), code=problem.code) from problem
    if plan.order is None or plan.verdict is None:
        step = plan.verdict and plan.verdict.failed_step
        where = (f"第 {step} 步不通过：" if language == "zh" else f"Step {step} fails: ") if step else ""
        raise Refused(where + " ".join(reason.say(language) for reason in plan.reasons))
    if conflict := book.conflict_with(sources.team, now.network, plan.order):
        raise Refused(conflict.text_zh if language == "zh" else conflict.text)
    warnings = lightning_warnings(now.network, plan.order, sources)
    if names := ", ".join(now.orphans):
        warnings.append(
            Text(
                text=f"The network file no longer has {names}, with its recorded position, earth or tag.",
                text_zh=f"{names} 记录有位置、地线或标示牌，但电网文件中已无该设备。",
            )
        )
    sheet = make_sheet(plan.order, plan.verdict, warnings, language)
    signed = {"question": _question(sheet, language), "language": language, "draft": plan.order}
    return SwitchingOrder.model_validate(sheet.model_dump(mode="json") | signed)


ISSUE_ORDER = Action(
    name="issue_switching_order",
    arguments=OrderArguments,
    describe=describe,
    perform=lambda _, effect: book.issue(effect),
    recover=lambda _, effect: book.issued_for(effect),
)
