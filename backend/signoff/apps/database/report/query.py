"""Turns a finished plan into one SQL query."""

from dataclasses import dataclass, field, replace

from signoff.apps.database.engines import Database
from signoff.apps.database.report.fields import NATIVE_DATE, NUMERIC
from signoff.apps.database.report.plan import COUNT, Field, Plan
from signoff.apps.database.report.stored_dates import DateReader, bucket, style_of
from signoff.errors import Problem

_EXAMPLES = 50


@dataclass
class Dates:
    """How the date field turned out to be stored."""

    day: str = ""  # SQL that gives 'YYYY-MM-DD'
    undated: int = 0
    unreadable: list[str] = field(default_factory=list)
    ambiguous: str | None = None  # a value that may be day/month or month/day


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def source(plan: Plan, labels: list[str]) -> str:
    joins = dict.fromkeys(plan["fields"][label]["join"] for label in labels)
    return "\n".join(filter(None, [f"FROM {plan['source']} t", *joins]))


def study_dates(database: Database, plan: Plan) -> Dates:
    """Learn styles from the values that cannot be read yet, until none is left or none is known."""
    label, postgres = plan["date_field"], plan["dialect"] == "postgres"
    column, rows = plan["fields"][label]["sql"], source(plan, [label])

    def count(condition: str) -> int:
        return int(str(database.read(f"SELECT count(*) {rows} WHERE {condition}").rows[0][0]))

    if postgres and NATIVE_DATE.match(plan["fields"][label]["type"]):
        return Dates(f"to_char({column}, 'YYYY-MM-DD')", count(f"{column} IS NULL"))
    reader, dates = DateReader(column, postgres), Dates()
    styles: list[str] = []
    day_first, unread = True, "1 = 1"
    while True:  # each round adds a style, and there are few
        query = f"SELECT {reader.text} {rows} WHERE {unread} AND {reader.text} != '' LIMIT {_EXAMPLES}"
        values = [str(value) for (value,) in database.read(query).rows]
        new = {style: value for value in values if (style := style_of(value)) and style not in styles}
        if dates.day and not new:
            return replace(dates, unreadable=values)
        if example := new.get("year last"):
            known = (
                plan["day_first"]
                if "day_first" in plan
                else _day_first(database, reader, rows, label, example)
            )
            if known is None:
                return Dates(ambiguous=example)
            day_first = known
        styles += new
        unread = f"{reader.day(styles, day_first)} IS NULL"
        dates = Dates(reader.day(styles, day_first), count(unread))
        if not dates.undated:
            return dates


def _day_first(database: Database, reader: DateReader, rows: str, label: str, example: str) -> bool | None:
    """Any number above 12 is a day. Failing that, dots are written day first."""
    is_day = ", ".join(f"max({reader.number(place)}) > 12" for place in (1, 2))
    first, second = database.read(f"SELECT {is_day} {rows} WHERE {reader.has_year_last}").rows[0]
    if first and second:
        raise Problem(f"{label} mixes day/month and month/day dates, so they cannot be read with certainty.")
    return bool(first) if first or second else True if "." in example[:3] else None


def _number(field: Field, postgres: bool) -> str:
    if not postgres:
        # SQLite would count an empty cell as 0, and compare numbers in a text column as text.
        value = f"NULLIF({field['sql']}, '')"
        return value if NUMERIC.match(field["type"]) else f"CAST(NULLIF(trim({field['sql']}), '') AS NUMERIC)"
    if field["type"] == "money":
        return f"{field['sql']}::numeric"
    return field["sql"] if NUMERIC.match(field["type"]) else f"NULLIF(trim({field['sql']}), '')::numeric"


def check_numbers(database: Database, plan: Plan) -> None:
    """SQLite would silently add "1,200" up as 1. PostgreSQL refuses such text by itself."""
    labels = {
        metric.partition(":")[2] for metric in plan["metrics"] if not metric.startswith((COUNT, "distinct"))
    }
    for label in sorted(labels) if plan["dialect"] == "sqlite" else []:
        column = plan["fields"][label]["sql"]
        odd = f"typeof({column}) = 'text' AND CAST({column} AS NUMERIC) != NULLIF(trim({column}), '')"
        for (value,) in database.read(f"SELECT {column} {source(plan, [label])} WHERE {odd} LIMIT 1").rows:
            raise Problem(f'{label} holds text that is not a plain number, such as "{str(value)[:40]}".')


def _metric(metric: str, plan: Plan) -> str:
    how, _, label = metric.partition(":")
    if how == COUNT:
        return "count(*)"
    if how == "distinct":
        return f"count(DISTINCT {plan['fields'][label]['sql']})"
    postgres = plan["dialect"] == "postgres"
    return f"{how}({_number(plan['fields'][label], postgres)})" + "::float8" * (postgres and how == "avg")


def build_query(plan: Plan, day: str) -> str:
    fields, postgres = plan["fields"], plan["dialect"] == "postgres"
    groups = [group.split(":", 1) for group in plan["groups"]]
    keys = [bucket(day, name, postgres) if how == "per" else fields[name]["sql"] for how, name in groups]
    used = [plan["date_field"]] if day else []
    used += [name for how, name in groups if how == "by"] + [each["field"] for each in plan["filters"]]
    used += [metric.partition(":")[2] for metric in plan["metrics"] if metric != COUNT]
    first, last = plan["period"]
    conditions = [f"{day} {sign} {_text(end)}" for sign, end in ((">=", first), ("<=", last)) if end]
    if day and not conditions:
        conditions.append(f"{day} IS NOT NULL")
    for each in plan["filters"]:
        column, operator = fields[each["field"]]["sql"], each["operator"]
        listed = f"{column} {operator} ({', '.join(map(_text, each['values']))})"
        if operator.endswith("IN"):
            conditions.append(listed if operator == "IN" else f"({listed} OR {column} IS NULL)")
        else:
            conditions.append(f"{_number(fields[each['field']], postgres)} {operator} {each['values'][0]}")
    lines = [f"SELECT {', '.join([*keys, *(_metric(metric, plan) for metric in plan['metrics'])])}"]
    lines.append(source(plan, used))
    if conditions:
        lines.append("WHERE " + "\n  AND ".join(conditions))
    if keys:
        places = ", ".join(str(place) for place in range(1, len(keys) + 1))
        by_size = "top" in plan or (len(keys) == 1 and groups[0][0] == "by")
        lines.append(f"GROUP BY {places}\nORDER BY {f'{len(keys) + 1} DESC NULLS LAST, ' * by_size}{places}")
    return "\n".join(lines) + (f"\nLIMIT {plan['top']}" if "top" in plan else "")
