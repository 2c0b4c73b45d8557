"""The report's two trips to the database: to understand the request, and to compute."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, cast

from signoff.apps.database.databases import team_database
from signoff.apps.database.engines import Database
from signoff.apps.database.engines.values import Rows
from signoff.apps.database.report.fields import NUMERIC, find_fields
from signoff.apps.database.report.periods import find_period
from signoff.apps.database.report.plan import Plan, fields_of, needs_dates
from signoff.apps.database.report.query import Dates, build_query, check_numbers, source, study_dates
from signoff.apps.database.report.request import read_request
from signoff.apps.database.sql.tools import Chosen, backstop
from signoff.errors import Problem
from signoff.sources import Sources
from signoff.tools import tool

MOST_ROWS = 10_000
_MOST_VALUES = 500
_SEARCHED_FIELDS = 40


class Request(Chosen):
    request: str
    table: str


class Planned(Chosen):
    plan: dict[str, Any]


@dataclass(frozen=True)
class Computed:
    dates: Dates
    sql: str = ""
    found: Rows | None = None  # None while the order of day and month is in doubt


@tool(timeout=backstop, summary=lambda plan: {key: value for key, value in plan.items() if key != "fields"})
def plan_report(args: Request, sources: Sources) -> Plan:
    database = team_database(sources, args.database)
    schema = database.schema()
    if not (table := schema.tables.get(args.table)):
        raise Problem(f"The table {args.table} no longer exists.")
    fields = find_fields(database, schema, table)
    plan = Plan(table=table.name, source=table.sql, dialect=schema.dialect, fields=fields)
    period, rest = find_period(args.request, date.today())
    said = read_request(rest, plan, None)
    if said["unused"]:
        said = read_request(rest, plan, _category_values(database, plan))
    plan.update(said)
    if period:
        plan["period"] = [str(end) if end else None for end in period]
    dates = fields_of(plan, "date")
    if not dates and needs_dates(plan):
        raise Problem(f"{table.name} has no date column, so it cannot be limited or grouped by time.")
    if not dates:
        plan["period"] = [None, None]
    if len(dates) == 1:
        plan["date_field"] = dates[0]
    return plan


def _category_values(database: Database, plan: Plan) -> dict[str, list[str]]:
    """Looked up only when the request has words that name no column: they may be values."""
    texts = [
        label for label in fields_of(plan, "category") if not NUMERIC.match(plan["fields"][label]["type"])
    ]
    values = {}
    for label in texts[:_SEARCHED_FIELDS]:
        column = plan["fields"][label]["sql"]
        rows = database.read(f"SELECT DISTINCT {column} {source(plan, [label])} LIMIT {_MOST_VALUES}").rows
        values[label] = [value for (value,) in rows if isinstance(value, str) and value.isprintable()]
    return values


@tool(timeout=backstop, summary=lambda done: {"sql": done.sql, "rows": done.found and len(done.found.rows)})
def compute_report(args: Planned, sources: Sources) -> Computed:
    plan, database = cast(Plan, args.plan), team_database(sources, args.database)
    database.limits = replace(database.limits, rows=max(MOST_ROWS, database.limits.rows))
    dates = study_dates(database, plan) if needs_dates(plan) else Dates()
    if dates.ambiguous:
        return Computed(dates)
    check_numbers(database, plan)
    sql = build_query(plan, dates.day)
    return Computed(dates, sql, database.read(sql))
