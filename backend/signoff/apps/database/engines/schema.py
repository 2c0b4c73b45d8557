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
    default: str | None = None  # or, for a generated column, its expression
    numbered: bool = False  # SQLite gives it the next id in place of NULL


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    on_delete: str | None  # CASCADE, SET NULL or SET DEFAULT; None if no row changes
    on_update: str | None

    @property
    def pairs(self) -> Iterable[tuple[str, str]]:
        return zip(self.columns, self.parent_columns, strict=False)


@dataclass(frozen=True)
class Trigger:
    name: str
    events: frozenset[str]
    definition: str

    @property
    def call(self) -> str:
        """On PostgreSQL, the function that it runs."""
        return self.definition.partition(" EXECUTE ")[2]


@dataclass(eq=False)
class Table:
    name: str
    sql: str  # the name as a statement must spell it
    kind: Literal["table", "view", "external"]
    definition: str  # differs whenever the table's shape or defaults do
    columns: list[Column] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)
    is_index: bool = False  # a search index that holds no rows of its own
    relatives: list[str] = field(default_factory=list)  # tables that a write to this one may land in
    rights: frozenset[str] = frozenset(("select", "insert", "update", "delete", "own"))

    @property
    def key_columns(self) -> list[Column]:
        return [column for name in self.key for column in self.columns if column.name == name]

    @property
    def has_rules(self) -> bool:
        return "CREATE RULE" in self.definition


@dataclass(frozen=True)
class Schema:
    dialect: str
    tables: dict[str, Table]
    code: dict[str, str]  # the source of views and functions, by lower-case name
    unlisted: dict[str, Table] = field(default_factory=dict)  # partitions, and what the role cannot read

    @cached_property
    def all_tables(self) -> dict[str, Table]:
        return self.unlisted | self.tables

    def find(self, name: str, namespace: str = "") -> Table | None:
        for spelling in (f"{namespace}.{name}", name):
            if table := self.all_tables.get(spelling) or self._by_lower_name.get(spelling.lower()):
                return table
        return None

    @cached_property
    def _by_lower_name(self) -> dict[str, Table]:
        return {name.lower(): table for name, table in self.all_tables.items()}

    @cached_property
    def by_bare_name(self) -> dict[str, list[Table]]:
        """By lower-case name, without the namespace."""
        tables: dict[str, list[Table]] = {}
        for name, table in self.all_tables.items():
            tables.setdefault(name.rpartition(".")[2].lower(), []).append(table)
        return tables

    def named_in(self, code: str) -> list[Table]:
        return [table for word in sorted(names_in(code)) for table in self.by_bare_name.get(word, [])]

    def underlying(self, table: Table) -> list[Table]:
        """The table, and those that the database may pass a write on to with no trigger."""
        found = {table.name: table}
        queue = [table]
        for each in queue:
            passes_on = each.kind == "view" and self.dialect == "postgres" and not each.triggers
            bases = (
                self.named_in(self.code.get(each.name.rpartition(".")[2].lower(), "")) if passes_on else []
            )
            for other in [*bases, *(self.all_tables[name] for name in each.relatives)]:
                if other.name not in found:
                    found[other.name] = other
                    queue.append(other)
        return queue

    def called_code(self, code: str) -> list[str]:
        """The source of every view and function that `code` names, however indirectly."""
        parts = [code]
        seen: set[str] = set()
        for part in parts if self.code else ():
            called = (names_in(part) & self.code.keys()) - seen
            seen |= called
            parts.extend(self.code[name] for name in sorted(called))
        return parts[1:]

    def with_called_code(self, code: str) -> str:
        return "\n".join([code, *self.called_code(code)])

    def children(self, parent: str) -> Iterable[tuple[Table, ForeignKey]]:
        return (
            (table, key)
            for table in self.all_tables.values()
            for key in table.foreign_keys
            if key.parent == parent
        )
