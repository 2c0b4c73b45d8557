"""The question that a SQL change waits on."""

from typing import Any, Literal

from pydantic import BaseModel

from signoff.approvals import Proposal


class SideEffect(BaseModel, extra="allow"):
    kind: str
    name: str
    table: str | None = None
    rows: int | None = None


class Preview(BaseModel, extra="allow", json_schema_serialization_defaults_required=True):
    rows_changed: int
    table: str | None = None
    operation: str | None = None
    columns: list[str] = []
    before: list[list[Any] | None] = []
    after: list[list[Any] | None] = []
    side_effects: list[SideEffect] = []
    notes: list[str] = []


class SqlApproval(Proposal):
    kind: Literal["approval"] = "approval"
    sql: str
    risk_level: Literal["low", "medium", "high"]
    preview: Preview
