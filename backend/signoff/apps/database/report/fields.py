"""What a table offers to a report: its dates, its numbers and its categories."""

import re
from typing import Literal

from signoff.apps.database.engines import Database
from signoff.apps.database.engines.relevance import name_words
from signoff.apps.database.engines.schema import Column, ForeignKey, Schema, Table
from signoff.apps.database.engines.values import Value
from signoff.apps.database.report.plan import Field
from signoff.apps.database.report.stored_dates import is_counted, style_of
from signoff.errors import Problem

_SAMPLED_ROWS = 200
NATIVE_DATE = re.compile(r"(?i)date|timestamp")
NUMERIC = re.compile(r"(?i)(?:tiny|small|medium|big)?int(?:eger|\d)?\b|real|floa|doub|num|dec|money")
_UNGROUPABLE = re.compile(r"(?i)blob|bytea|json|xml|\[\]|point|polygon|geometry")
_DATE_NAME = re.compile(
    r"(?i)date|time$|stamp|day$|^ts$|_(?:at|on|ts)$|[a-z]at$|created|updated|epoch|日期|时间"
)
_LABEL_NAME = re.compile(
    r"(?i)(?:^|_|(?-i:[a-z](?=[A-Z])))(?:id|code|no|zip|phone|fax|year|month)$|编号|年份"
)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")


def _kind(column: Column, values: list[Value], is_key: bool) -> Literal["date", "measure", "category"]:
    present = [value for value in values if value not in (None, "")]
    styles = [style for style in map(style_of, present) if style]
    if not _DATE_NAME.search(column.name):
        styles = [style for style in styles if not is_counted(style)]
    if NATIVE_DATE.match(column.type) or len(styles) > len(present) / 2:
        return "date"
    if is_key or _LABEL_NAME.search(column.name):
        return "category"
    numbers = present and all(_NUMBER.fullmatch(str(value).strip()) for value in present)
    return "measure" if NUMERIC.match(column.type) or numbers else "category"


def _own_fields(database: Database, table: Table, alias: str, join: str) -> dict[str, Field]:
    columns = [column for column in table.columns if not _UNGROUPABLE.search(column.type)]
    if not columns:
        return {}
    names = ", ".join(column.sql for column in columns)
    rows = database.read(f"SELECT {names} FROM {table.sql} LIMIT {_SAMPLED_ROWS}").rows
    keys = {*table.key, *(name for key in table.foreign_keys for name in key.columns)}
    return {
        column.name: Field(
            kind=_kind(column, [row[place] for row in rows], column.name in keys),
            sql=f"{alias}.{column.sql}",
            type=column.type,
            join=join,
        )
        for place, column in enumerate(columns)
    }


def _join(table: Table, key: ForeignKey, parent: Table, alias: str) -> str:
    def spelled(owner: Table, name: str) -> str:
        return next(column.sql for column in owner.columns if column.name.lower() == name.lower())

    pairs = zip(key.columns, key.parent_columns, strict=True)
    matching = " AND ".join(
        f"{alias}.{spelled(parent, theirs)} = t.{spelled(table, ours)}" for ours, theirs in pairs
    )
    return f"LEFT JOIN {parent.sql} {alias} ON {matching}"


def find_fields(database: Database, schema: Schema, table: Table) -> dict[str, Field]:
    """A referred table lends its columns as categories, never as numbers: a join would count them twice."""
    fields = _own_fields(database, table, "t", "")
    has_dates = any(field["kind"] == "date" for field in fields.values())
    parents = [key.parent for key in table.foreign_keys]
    for number, key in enumerate(table.foreign_keys, 1):
        parent, alias = schema.tables[key.parent], f"r{number}"
        try:
            lent = _own_fields(database, parent, alias, _join(table, key, parent, alias))
        except (Problem, ValueError, StopIteration):
            continue  # a table that we may not read, or a key to a column that is gone
        prefix = parent.name if parents.count(parent.name) == 1 and parent is not table else key.columns[0]
        for name, field in lent.items():
            if name not in key.parent_columns and not (field["kind"] == "date" and has_dates):
                fields[f"{prefix}.{name}"] = (
                    field if field["kind"] == "date" else field | {"kind": "category"}
                )
    return fields


def naming_field(prefix: str, fields: dict[str, Field]) -> str | None:
    """The field that "by substation" means: the referred table's name or title."""
    for ending in ("name", "title", "label", "名称"):
        for label in fields:
            if name_words(label) in (
                name_words(f"{prefix} {ending}"),
                name_words(f"{prefix} {prefix} {ending}"),
            ):
                return label
    return None
