"""Which tables a write names, and which of its new values must be the same at signing time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from sqlglot import exp

from signoff.apps.database.engines.schema import Schema, Table
from signoff.apps.database.engines.statement import Statement
from signoff.errors import Refused

_SYSTEM_TABLE = re.compile(r"(?i)information_schema\.|\w*\.(?:pg|sqlite)_")
_VOLATILE = re.compile(
    r"""(?ix) \b(?: current_(?:timestamp|time|date) | localtime(?:stamp)? )\b
    | \b(?: now | \w{0,20}(?:random|uuid)\w{0,20} | \w+_timestamp(?=\(\)) | timeofday | age
          | nextval | currval | lastval | gen_salt | txid_current | pg_current_xact_id | pg_backend_pid
          | pgp_\w+_encrypt )\s*\(
    | '(?:now|today|subsec(?:ond)?)' | \b(?:date|time|datetime|julianday|unixepoch)\s*\(\s*\)
    | \bstrftime\s*\(\s*'[^']*'\s*\)"""
)
_CHANCE = re.compile(r"(?i)random|uuid|nextval")


@dataclass(frozen=True)
class Target:
    table: Table
    # Columns that the statement sets, except to the time, a random value or the next id.
    pinned: tuple[str, ...] = ()
    alias: str = ""


def find_targets(statement: Statement, schema: Schema) -> list[Target]:
    """The existing tables that the statement itself writes to."""
    if statement.tree is None:
        return _guess_targets(statement, schema)
    targets: dict[str, Target] = {}
    for node in statement.tree.find_all(exp.Insert, exp.Update, exp.Delete, exp.Merge):
        named = node.this.this if isinstance(node.this, exp.Schema) else node.this
        if not isinstance(named, exp.Table):
            continue
        table = resolve(named, schema)
        if table is None and _SYSTEM_TABLE.match(f"{named.db}.{named.name}"):
            raise Refused(
                f"{named.name} is a system table: it reaches past the data, and cannot be previewed."
            )
        if table:
            alias = named.args["alias"].this if named.alias else named.this
            pinned = _pinned(node, table, statement, schema)
            targets.setdefault(table.name, Target(table, pinned, alias.sql(statement.dialect)))
    return list(targets.values())


def resolve(named: exp.Table, schema: Schema) -> Table | None:
    folded = schema.dialect == "postgres" and not named.this.args.get("quoted")
    return schema.find(named.name.lower() if folded else named.name, named.db)


def picks_rows_at_random(statement: Statement) -> bool:
    """Only then is random() seeded. The seed is on the record, so stored values must not follow from it."""
    if "random" not in statement.calls or statement.tree is None:
        return "random" in statement.calls
    return any(call.find_ancestor(exp.Where, exp.Order) for call in statement.tree.find_all(exp.Rand))


def is_volatile(code: str, schema: Schema) -> bool:
    return bool(_VOLATILE.search(schema.with_called_code(code)))


def _varies(node: exp.Expr, dialect: str, schema: Schema) -> bool:
    """A comparison with the clock, such as `at > now()`, picks values that must still be those shown."""

    def settle(part: exp.Expr) -> exp.Expr:
        compares = isinstance(part, exp.Predicate) and not isinstance(
            part.parent, exp.Update | exp.OnConflict
        )
        if compares and not _CHANCE.search(schema.with_called_code(part.sql(dialect))):
            return exp.true()
        return part

    return is_volatile(node.sql(dialect), schema) and is_volatile(node.transform(settle).sql(dialect), schema)


def _guess_targets(statement: Statement, schema: Schema) -> list[Target]:
    """For syntax that sqlglot lacks: the table after each verb, and every column that is named."""
    pattern = (
        r"""(?i)\b(?:INTO|UPDATE(?:\s+OR\s+\w+)?|DELETE\s+FROM)\s+(?:ONLY\s+)?(["`\[].+?["`\]]|[\w.]+)"""
    )
    found = (schema.find(name.strip('"`[]')) for name in re.findall(pattern, statement.text))
    named = frozenset() if is_volatile(statement.text, schema) else statement.names
    return [
        Target(table, tuple(column.name for column in table.columns if column.name.lower() in named))
        for table in {table.name: table for table in found if table}.values()
    ]


def _pinned(write: exp.Expr, table: Table, statement: Statement, schema: Schema) -> tuple[str, ...]:
    def volatile(node: exp.Expr) -> bool:
        return _varies(node, statement.dialect, schema)

    any_volatile = is_volatile(statement.text, schema)
    # A value may reach a column through a subquery or view, under another name.
    indirect = any_volatile and any(map(volatile, _indirect_sources(write.root())))
    assigned, loose = set(), set()
    for name, value in _assignments(write, table):
        assigned.add(name.lower())
        takes_default = isinstance(value, exp.Var | exp.Column) and value.name.upper() == "DEFAULT"
        takes_next_id = isinstance(value, exp.Null) and name.lower() in map(str.lower, table.key)
        inherits = indirect and value.find(exp.Column, exp.Star) is not None
        if takes_default or takes_next_id or inherits or (any_volatile and volatile(value)):
            loose.add(name.lower())
    for trigger in table.triggers:
        code = schema.with_called_code(trigger.definition).lower()
        if _VOLATILE.search(code):
            loose.update(re.findall(r'(?:;|\b(?:begin|then|else))\s*new\."?(\w+)"?\s*:?=', code))
    return tuple(column.name for column in table.columns if column.name.lower() in assigned - loose)


def _indirect_sources(tree: exp.Expr) -> Iterator[exp.Expr]:
    yield from tree.find_all(exp.Table)
    for source in tree.find_all(exp.CTE, exp.Subquery, exp.Lateral, exp.Values):
        if isinstance(source, exp.CTE) or isinstance(source.parent, exp.From | exp.Join | exp.Merge):
            inner = source.this
            yield from inner.expressions if isinstance(inner, exp.Select) else [source]


def _assignments(write: exp.Expr, table: Table) -> Iterator[tuple[str, exp.Expr]]:
    """Each column that is set, with the expression that it is set to."""
    if isinstance(write, exp.Merge):
        for when in write.args["whens"].expressions:
            yield from _assignments(when.args["then"], table)
    if isinstance(write, exp.Insert):
        listed = write.this.expressions if write.this else []
        if not listed and (alias := write.this and write.this.args.get("alias")):
            listed = alias.columns
        names = [name.name for name in listed] or [col.name for col in table.columns if not col.generated]
        for row in _source_rows(write.expression):
            spread = any(value.is_star for value in row) or (isinstance(row[0], exp.Query) and len(row) == 1)
            yield from (
                ((name, value) for name in names for value in row)
                if spread
                else zip(names, row, strict=False)
            )
    changes = write.args.get("conflict") if isinstance(write, exp.Insert) else write
    for change in changes.expressions if isinstance(changes, exp.Update | exp.OnConflict) else []:
        if isinstance(change, exp.EQ):
            yield from ((name.name, change.expression) for name in change.this.find_all(exp.Identifier))


def _source_rows(source: exp.Expr | None) -> Iterator[list[exp.Expr]]:
    sources = [source]  # a long UNION nests too deeply for recursion
    for part in sources:
        if isinstance(part, exp.SetOperation):
            sources += [part.this, part.expression]
        elif isinstance(part, exp.Subquery):
            sources.append(part.this)
        elif isinstance(part, exp.Values):
            sources += part.expressions
        elif part is not None and part.expressions:
            yield part.expressions


def tables_losing_data(statement: Statement, schema: Schema) -> list[Table]:
    """The tables whose present values a DROP, TRUNCATE or ALTER would destroy or rewrite."""
    words = statement.words
    if statement.verb == "ALTER":
        kept = ("CONSTRAINT", "DEFAULT", "NOT", "IDENTITY", "EXPRESSION")
        drops_column = any(word == "DROP" and after not in kept for word, after in pairwise(words))
        if words[1] != "TABLE" or not (drops_column or (words.count("ALTER") > 1 and "TYPE" in words)):
            return []
    elif statement.verb != "TRUNCATE" and words[:2] != ("DROP", "TABLE"):
        return []
    if statement.tree is None:
        found = [schema.find(name) for name in sorted(statement.names)]
    else:
        named = [statement.tree.this] if statement.verb == "ALTER" else statement.tree.find_all(exp.Table)
        found = [resolve(table, schema) for table in named]
    return [table for table in found if table and table.kind != "view"]


def created_table(statement: Statement, before: Schema, after: Schema) -> Target | None:
    """The table that a CREATE made, which may have come with rows."""
    for name in after.tables.keys() - before.tables.keys():
        table = after.tables[name]
        if statement.verb == "CREATE" and table.kind == "table":
            tree = statement.tree
            steady = not (
                _varies(tree, before.dialect, before) if tree else is_volatile(statement.text, before)
            )
            return Target(table, tuple(column.name for column in table.columns if steady))
    return None
