"""Which columns a statement, with all the code that it sets off, fills from the clock, chance or a sequence.

A column counts only when every assignment to it is closed. Whatever cannot be read here counts as data, and
is then compared exactly.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from signoff.apps.database.engines.bodies import ANY_COLUMN, Command, read_body
from signoff.apps.database.engines.expressions import Kind, Nature, clock_use, nature, sources_in
from signoff.apps.database.engines.schema import Column, Schema, Table, names_in
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import resolve, written_name

_DEFAULT = "DEFAULT"
_UNKNOWN = "unknown"  # reads as a column, so as data
# A value that is one column or call, perhaps cast, or selected by itself.
_COPY = re.compile(
    r"""(?isx) (?:\(SELECT\s|MAX\(|CAST\()* (?:"?\w+"?\.)? "?(?P<name>\w+|\*)"? (?:\(.*?\))?
    (?:\)|::\w+|\sAS\s\w+)* (?:\sFROM\s.*\))?"""
)
_PLAIN_COLUMN = re.compile(r'[\w."]+')
_COUNTER = re.compile(r"nextval\('[^']*'(::regclass)?\)|txid_current\(\)|pg_backend_pid\(\)")
_LAST_ID = names_in("currval lastval last_insert_rowid")


@dataclass
class Write:
    """One INSERT, UPDATE or assignment to NEW."""

    tables: set[str]
    inserts: bool
    values: dict[str, set[str]] = field(default_factory=dict)  # expressions, by lower-case column name
    unreadable: bool = False

    def to(self, column: Column) -> set[str]:
        otherwise = {_UNKNOWN} if self.unreadable else {_DEFAULT} if self.inserts else set()
        values = self.values.get(column.name.lower(), otherwise)
        if column.numbered:
            values = {_DEFAULT if value == "NULL" else value for value in values}
        return {(column.default or "NULL") if value == _DEFAULT else value for value in values}


class Writers:
    def __init__(self, statement: Statement, tables: Iterable[Table], code: list[str], schema: Schema):
        """`tables` may be written to; `code` holds the triggers and rules that may run."""
        self.statement, self.schema = statement, schema
        self._tables = list(tables)
        self._stored = [*code, *schema.called_code(" ".join([*statement.names, *code]))]
        self._varying: dict[tuple[str, bool], dict[str, Kind]] = {}

    @cached_property
    def _own(self) -> list[Write]:
        return list(_writes(self.statement.tree, self.statement.text, self.schema))

    @cached_property
    def _writes(self) -> list[Write]:
        stored = (write for code in self._stored for write in _stored_writes(code, self._tables, self.schema))
        return [*self._own, *stored]

    def created(self, table: Table, old_columns: Iterable[str] = ()) -> None:
        """The statement has made this table, or has rewritten it with more columns."""
        tree, write = self.statement.tree, Write({table.name}, True)
        query = tree.expression if isinstance(tree, exp.Create) else tree
        if self.statement.verb == "ALTER":
            write.values = {name.lower(): {_UNKNOWN} for name in old_columns}
        elif isinstance(query, exp.Query | exp.Values):
            _fill(write, [column.name for column in table.columns], query, self.schema.dialect)
        else:
            write.unreadable = True
        self._writes.append(write)

    def _values(self, table: Table, column: Column, inserted: bool) -> set[str]:
        writes = [w for w in self._writes if table.name in w.tables and (inserted or not w.inserts)]
        if inserted and not any(write.inserts for write in writes):
            return {_UNKNOWN}
        return {value for write in writes for value in write.to(column)}

    def varying(self, table: Table, *, inserted: bool) -> dict[str, Kind]:
        """The closed columns of rows that were inserted, or of rows that were updated."""
        if (table.name, inserted) not in self._varying:
            kinds = self._varying[table.name, inserted] = {}
            defaults = inserted or "DEFAULT" in self.statement.words or self._stored
            for column in table.columns if defaults or self._sources else ():
                found = self._natures(table, column, inserted) - {"constant"}
                kind = found.pop() if len(found) == 1 else "data"
                if kind == "clock" or (
                    kind != "data" and kind != "constant" and not self._picks(table, column, inserted)
                ):
                    kinds[column.name] = kind
        return self._varying[table.name, inserted]

    def _picks(self, table: Table, column: Column, inserted: bool) -> bool:
        """Whether data may decide between a constant and a varying value, or between two kinds of chance."""
        tree = self.statement.tree
        listed = (
            self._own[:1] if isinstance(tree, exp.Insert) and isinstance(tree.expression, exp.Values) else []
        )
        values = {
            value
            for write in self._writes
            if table.name in write.tables and (inserted or not write.inserts)
            if not any(write is each for each in listed)  # in VALUES, each row has its own expression
            for value in write.to(column)
        }
        natures = [nature(value, self.schema) for value in values - {"NULL"}]
        own_default = column.default in values and nature(column.default, self.schema) == "chance"
        return "constant" in natures or natures.count("chance") - own_default > 1

    def _natures(self, table: Table, column: Column, inserted: bool) -> set[Nature]:
        values = set() if column.generated else self._values(table, column, inserted)
        return {nature(value, self.schema) for value in values}

    def may_hold_clock(self, table: Table, column: Column, *, inserted: bool, changed: bool) -> bool:
        """False where a value can equal the clock only by accident."""
        found = self._natures(table, column, inserted)
        return found != {"constant"} and (inserted or changed or "clock" in found)

    def mixes_clock(self, table: Table) -> bool:
        """Whether some rows of a column may get the clock, and others data."""
        return any(
            "clock" in sources_in(value, self.schema.dialect) and nature(value, self.schema) == "data"
            for write in (self._writes if "clock" in self._sources else ())
            if table.name in write.tables
            for values in write.values.values()
            for value in values
        )

    def may_copy(self, table: Table, column: Column, source: tuple[str, str]) -> bool:
        """Whether a column may hold a new id of the table and column in `source`."""
        links = {
            (key.parent, theirs)
            for key in table.foreign_keys
            for own, theirs in key.pairs
            if own == column.name
        }
        if links:
            return source in links
        name = source[1].lower()
        values = self._values(table, column, True) | self._values(table, column, False)
        copied = {found["name"].lower() for value in values if (found := _COPY.fullmatch(value))}
        return bool(copied & {name, *_LAST_ID}) or ("*" in copied and column.name.lower() == name)

    @cached_property
    def _sources(self) -> list[Kind]:
        codes = [self.statement.text, *self._stored]
        return [kind for code in codes for kind in sources_in(code, self.schema.dialect)]

    @property
    def uses_chance(self) -> bool:
        """In its code, or by a default in a column that cannot be marked."""
        return "chance" in self._sources or any(
            column.default in self._values(table, column, True)
            for table in self._tables
            for column in table.columns
            if column.default and nature(column.default, self.schema) == "chance"
            if column.name not in self.varying(table, inserted=True)
        )

    def computes_from(self, columns: set[str]) -> bool:
        """Whether the statement writes more than a copy of a column with one of these lower-case names."""
        values = (value for write in self._own for each in write.values.values() for value in each)
        return any(names_in(v) & columns and not _PLAIN_COLUMN.fullmatch(v) for v in values)

    @property
    def stored_code_mixes_clock(self) -> bool:
        return any(clock_use(code, self.schema).mixed for code in self._stored)

    @cached_property
    def clocks(self) -> list[str]:
        """Each closed expression of the clock that the statement may evaluate."""
        codes = [self.statement.text, *self._stored]
        found = {clock for code in codes for clock in clock_use(code, self.schema).whole}
        for table in self._tables:
            for column in table.columns:
                default = column.default
                if default and nature(default, self.schema) == "clock":
                    writes = (write for write in self._writes if table.name in write.tables)
                    found |= {default} & {value for write in writes for value in write.to(column)}
            if self.schema.dialect == "postgres" and table.triggers:
                found.add("now()")  # a trigger in C has no source to read
        return sorted(found)

    @cached_property
    def counters(self) -> dict[str, str]:
        """The defaults that stored code may draw ids from in its own way, and how to read each one."""
        defaults = {
            column.default
            for table in (self._tables if self._stored else ())
            for column in table.columns
            if column.default and nature(column.default, self.schema) == "id"
            if column.name not in self.varying(table, inserted=True)
        }
        return {
            default: re.sub(r"^nextval\(", "pg_sequence_last_value(", default)
            for default in sorted(defaults)
            if _COUNTER.fullmatch(default)
        }

    @property
    def has_unreadable_code(self) -> bool:
        return bool(self._stored) and any(write.unreadable for write in self._writes)

    @property
    def needs_seed(self) -> bool:
        """Only where random() picks rows or is combined with data, since the seed is on the record."""
        tree, dialect = self.statement.tree, self.schema.dialect
        if not {"random", "randomblob"} & self.statement.calls:
            return False
        if tree is None or any(call.find_ancestor(exp.Where, exp.Order) for call in tree.find_all(exp.Rand)):
            return True
        values = {value for write in self._own for each in write.values.values() for value in each}
        natures = {nature(value, self.schema) for value in values if "chance" in sources_in(value, dialect)}
        return "data" in natures or (not natures and not self.statement.changes_schema)


def _writes(tree: exp.Expr | None, text: str, schema: Schema) -> Iterator[Write]:
    if tree is None:
        yield Write({table.name for table in schema.named_in(text)}, False, unreadable=True)
        return
    for node in tree.find_all(exp.Insert, exp.Update, exp.Merge):
        named = written_name(node)
        if table := named and resolve(named, schema):
            for write in _assignments(node, table, schema.dialect):
                write.tables = {each.name for each in schema.underlying(table)}
                # Such as SQLite's rowid, which is another name for the key.
                write.unreadable |= bool(write.values.keys() - {each.name.lower() for each in table.columns})
                if table.kind == "view" and not table.triggers:
                    renamed = re.findall(r'(\w+)"? AS ', table.definition)
                    renamed += [column.name for column in table.columns if column.default]
                    write.values |= {name.lower(): {_UNKNOWN} for name in renamed}
                yield write


def _assignments(node: exp.Expr, table: Table, dialect: str) -> Iterator[Write]:
    if isinstance(node, exp.Merge):
        for when in node.args["whens"].expressions:
            yield from _assignments(when.args["then"], table, dialect)
    if isinstance(node, exp.Insert):
        listed = node.this.expressions if node.this else []
        if not listed and (alias := node.this and node.this.args.get("alias")):
            listed = alias.columns
        skipped = dialect == "sqlite"  # it leaves generated columns out of the order
        names = [name.name for name in listed] or [
            column.name for column in table.columns if not (skipped and column.generated)
        ]
        yield _fill(Write(set(), True), names, node.expression, dialect)
    changes = node.args.get("conflict") if isinstance(node, exp.Insert) else node
    if isinstance(changes, exp.Update | exp.OnConflict):
        write = Write(set(), False)
        for change in changes.expressions:
            write.unreadable |= not isinstance(change, exp.EQ)
            for name in change.this.find_all(exp.Identifier) if isinstance(change, exp.EQ) else ():
                write.values.setdefault(name.name.lower(), set()).add(_spell(change.expression, dialect))
        yield write


def _spell(value: exp.Expr, dialect: str) -> str:
    value = value.unalias()
    if isinstance(value, exp.Literal) and value.name.lower() != "now":
        return "0"  # one constant is as good as another, and a long VALUES list has many
    text = value.sql(dialect, comments=False)
    return _DEFAULT if text.upper() == _DEFAULT else text


def _fill(write: Write, names: list[str], source: exp.Expr | None, dialect: str) -> Write:
    for row in _source_rows(source):
        stars = [place for place, value in enumerate(row) if value.is_star]
        if stars:  # the values after a star are counted from the end
            head, tail = row[: stars[0]], row[stars[-1] + 1 :]
            row = [*head, *[exp.Star()] * (len(names) - len(head) - len(tail)), *tail]
        for name, value in zip(names, row, strict=False):
            write.values.setdefault(name.lower(), set()).add(_spell(value, dialect))
    return write


def _source_rows(source: exp.Expr | None) -> Iterator[list[exp.Expr]]:
    sources = [source]  # a long UNION nests too deeply for recursion
    for part in sources:
        if isinstance(part, exp.SetOperation):
            sources += [part.this, part.expression]
        elif isinstance(part, exp.Subquery):
            sources.append(part.this)
        elif isinstance(part, exp.Values):
            sources += part.expressions
        elif part is not None:
            yield part.expressions if isinstance(part, exp.Select | exp.Tuple) else [exp.Star()]


def _stored_writes(code: str, tables: list[Table], schema: Schema) -> Iterator[Write]:
    owners = {
        table.name
        for table in tables
        for trigger in table.triggers
        if " BEFORE " in trigger.definition and code in map(schema.code.get, names_in(trigger.call))
    }
    for part in read_body(code, schema.dialect):
        if isinstance(part, Command):
            yield from _writes(part.tree, part.text, schema)
        elif owners:
            yield Write(owners, False, {part.column: {part.value or _UNKNOWN}}, part.column == ANY_COLUMN)
