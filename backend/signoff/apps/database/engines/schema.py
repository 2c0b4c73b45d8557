"""The shape of a database: tables, keys, triggers and the code that they run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Operation = Literal["insert", "update", "delete"]


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def names_in(code: str) -> set[str]:
    """Every word and quoted name, in lower case. Strings count too, since code may run them."""
    code = code.lower()
    return {*re.findall(r"[\w$]+", code), *re.findall(r'["`\[]([^"`\[\]\n]+)["`\]]', code)}


@dataclass(frozen=True)
class Column:
    name: str
    sql: str  # the name as a statement must spell it
    type: str
    generated: bool = False


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    on_delete: str | None  # CASCADE, SET NULL or SET DEFAULT; None if no row changes
    on_update: str | None


@dataclass(frozen=True)
class Trigger:
    name: str
    events: frozenset[str]
    definition: str


@dataclass
class Table:
    name: str
    sql: str  # the name as a statement must spell it
    kind: Literal["table", "view", "external"]
    definition: str  # differs whenever the table's shape or defaults do
    columns: list[Column] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)


@dataclass(frozen=True)
class Schema:
    dialect: str
    tables: dict[str, Table]
    code: dict[str, str]  # the source of views and functions, by lower-case name

    def find(self, name: str, namespace: str = "") -> Table | None:
        for spelling in (f"{namespace}.{name}", name):
            if table := self.tables.get(spelling) or self._by_lower_name.get(spelling.lower()):
                return table
        return None

    @cached_property
    def _by_lower_name(self) -> dict[str, Table]:
        return {name.lower(): table for name, table in self.tables.items()}

    def with_called_code(self, code: str) -> str:
        """`code`, then the source of every view and function that it names, however indirectly."""
        parts = [code]
        seen: set[str] = set()
        for part in parts:
            called = (names_in(part) & self.code.keys()) - seen
            seen |= called
            parts.extend(self.code[name] for name in sorted(called))
        return "\n".join(parts)

    def children(self, parent: str) -> Iterable[tuple[Table, ForeignKey]]:
        return (
            (table, key)
            for table in self.tables.values()
            for key in table.foreign_keys
            if key.parent == parent
        )
