"""The question that a switching order waits on."""

from typing import Any, Literal

from signoff.approvals import Proposal


class SwitchingOrder(Proposal):
    kind: Literal["switching_order"] = "switching_order"
    steps: list[dict[str, Any]]
    lost_load_mw: float
    checks: list[Any]
    not_checked: list[Any]
