"""What a report is made from. It is all JSON, since it waits in the state between questions."""

from typing import Literal, TypedDict

BUCKETS = ("day", "week", "month", "quarter", "year")
AGGREGATES = ("sum", "avg", "min", "max")
COUNT = "count"


class Field(TypedDict):
    """A column of the table, or of a table that it refers to."""

    kind: Literal["date", "measure", "category"]
    sql: str
    type: str
    join: str  # the JOIN clause that reaches it; empty for the table's own


class Filter(TypedDict):
    field: str
    operator: str  # IN, NOT IN, or a comparison
    values: list[str]


class Plan(TypedDict, total=False):
    """A key that is missing is still to be asked."""

    table: str
    source: str
    dialect: str
    fields: dict[str, Field]  # by label
    date_field: str
    period: list[str | None]  # first and last day, ISO; None leaves that end open
    metrics: list[str]  # "count", or "AGGREGATE:FIELD"
    groups: list[str]  # "per:BUCKET", or "by:FIELD"
    filters: list[Filter]
    top: int
    unused: list[str]  # words of the request that meant nothing to us
    day_first: bool


def fields_of(plan: Plan, kind: str) -> list[str]:
    return [label for label, field in plan["fields"].items() if field["kind"] == kind]


def needs_dates(plan: Plan) -> bool:
    return any(plan.get("period", [])) or any(group.startswith("per:") for group in plan.get("groups", []))
