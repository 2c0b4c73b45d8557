"""An order as a person reads and signs it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from signoff.apps.grid.dispatch.page import Words, worded
from signoff.apps.grid.network.model import Check, Device, Goal, Note, Order, Verdict
from signoff.errors import Problem

Status = Literal["issued", "in_progress", "suspended", "completed", "cancelled", "stopped"]
ACTIVE = ("issued", "in_progress", "suspended")
STATUSES: dict[str, Words] = {
    "issued": ("issued", "已签发"),
    "in_progress": ("in progress", "执行中"),
    "suspended": ("suspended", "已暂停"),
    "completed": ("completed", "已完成"),
    "cancelled": ("cancelled", "已作废"),
    "stopped": ("stopped", "已中止"),
}
TITLES: dict[Goal, Words] = {
    "isolate": ("Take {} out of service", "{} 停电转检修"),
    "restore": ("Return {} to normal", "{} 恢复正常运行方式"),
    "fault": ("Isolate the fault on {} and restore supply", "隔离 {} 的故障并恢复供电"),
    "resupply": ("Restore supply to {}", "恢复 {} 的供电"),
    "relieve": ("Relieve {}", "为 {} 减载"),
    "typed": ("Typed order for {}", "{} 的手拟操作票"),
}


class Text(BaseModel, frozen=True):
    text: str
    text_zh: str

    @staticmethod
    def of(note: Note) -> "Text":
        return Text(text=note.text, text_zh=note.text_zh)


class Worded(Problem):
    """Mixed into a kind of problem whose message also comes in Chinese."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.note = Text(text=english, text_zh=chinese)


def told(problem: Problem, language: str) -> str:
    note = getattr(problem, "note", None)
    return worded(note.model_dump(), language) if note else problem.message


class SheetCheck(Text, frozen=True):
    rule: str
    ok: bool


class SheetStep(BaseModel):
    number: int
    action: str
    switch: int | None
    device: Device
    key: str
    holder: str
    text: str
    text_zh: str
    checks: list[SheetCheck]
    max_loading_percent: float | None
    min_vm_pu: float | None
    max_vm_pu: float | None
    lost_load_mw: float
    dead: list[str]
    loadings: dict[str, float]
    confirmed_by: str | None = None
    confirmed_at: datetime | None = None


class Heading(BaseModel):
    title: Text
    goal: Goal
    target: Device | None
    lost_load_mw: float
    interrupted_mw: float


class Sheet(Heading):
    steps: list[SheetStep]
    checks: list[SheetCheck]
    warnings: list[Text]
    not_checked: list[str]
    not_checked_notes: list[Text]


class OrderSummary(Heading):
    number: int
    label: str
    status: Status
    done: int
    total: int
    reason: Text | None = None
    requested_by: str
    signed_by: str
    issued_at: datetime
    request_id: str
    trace_id: str
    may_operate: bool = False

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    def brief(self) -> dict[str, Any]:
        return self.model_dump(include={"number", "label", "status", "done", "total"})


class IssuedOrder(OrderSummary, Sheet):
    pass


def title_of(order: Order) -> Text:
    worked_on = [
        step.device for step in order.steps if step.action in ("prove_dead", "earth", "remove_earth")
    ]
    subject = order.target or ([*worked_on, order.steps[0].device][0] if order.goal == "typed" else None)
    english, chinese = TITLES[order.goal]
    if order.goal == "fault" and subject and subject.kind == "switch":
        english, chinese = "Switch off the fault behind {}", "切除 {} 之后的故障"
    return Text(
        text=english.format(subject.name if subject else "the network"),
        text_zh=chinese.format(subject.name if subject else "电网"),
    )


def make_sheet(order: Order, verdict: Verdict, warnings: list[Text], language: str) -> Sheet:
    steps = [
        SheetStep(
            **step.model_dump(),
            **report.model_dump(exclude={"checks"}),
            key=step.device.key,
            checks=_checks(report.checks),
        )
        for step, report in zip(order.steps, verdict.steps, strict=True)
    ]
    return Sheet(
        **order.model_dump(include=set(Heading.model_fields)),
        title=title_of(order),
        steps=steps,
        checks=_checks(verdict.checks),
        warnings=[*warnings, *map(Text.of, verdict.warnings)],
        not_checked=[note.say(language) for note in verdict.not_checked],
        not_checked_notes=[Text.of(note) for note in verdict.not_checked],
    )


def _checks(checks: list[Check]) -> list[SheetCheck]:
    return [SheetCheck(rule=each.rule, ok=each.ok, **Text.of(each.note).model_dump()) for each in checks]
