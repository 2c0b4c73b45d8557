"""The specialists, their tasks, and the router's verdict."""

from dataclasses import dataclass, field
from typing import Literal

Specialist = Literal["equipment", "weather", "topology", "advice"]
# The tasks that record what happened in the field, each with the fields of its events.
EVENTS: dict[str, list[dict[str, str | bool]]] = {
    "report_opened": [{"type": "switch", "closed": False}],
    "report_closed": [{"type": "switch", "closed": True}],
    "report_fault_trip": [{"type": "fault"}, {"type": "trip"}],
    "report_fault_repaired": [{"type": "repaired", "of": "fault"}],
    **{f"report_{kind}": [{"type": kind}] for kind in ("trip", "fault", "defect", "repaired")},
}
TASKS: dict[Specialist, tuple[str, ...]] = {
    "equipment": ("facts", "history", "tags", "off_normal", "log", "condition"),
    "weather": ("weather",),
    "topology": ("flow", "supply", "outage", "what_if", "contingencies"),
    "advice": (
        "advise",
        "isolate",
        "restore",
        "fault",
        "relieve",
        "check",
        "operate",
        "orders",
        "tag",
        "untag",
        *EVENTS,
    ),
}
SPECIALIST_OF = {task: specialist for specialist, tasks in TASKS.items() for task in tasks}


@dataclass(frozen=True)
class Task:
    name: str
    text: str
    """The words that name its devices."""


@dataclass(frozen=True)
class Routing:
    """No tasks means out of scope, unless `unsure` says that the person should be asked."""

    tasks: list[Task] = field(default_factory=list)
    plain: bool = False
    unsure: bool = False
    # The message tells of a fault or a trip, and no task will record it or ask about it.
    unrecorded: bool = False

    @property
    def route(self) -> list[Specialist]:
        return list(dict.fromkeys(SPECIALIST_OF[task.name] for task in self.tasks))
