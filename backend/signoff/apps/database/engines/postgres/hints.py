"""Conditions that let an index find a large table's changed rows. A hint only ever saves time."""

from collections import Counter

from signoff.apps.database.engines.changes import Counts
from signoff.apps.database.engines.postgres.catalog import Catalog, Relation
from signoff.apps.database.engines.postgres.connection import Connection, literal
from signoff.apps.database.engines.schema import Schema, Table, quote
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import Target
from signoff.apps.database.engines.values import Value

# Up to this size, searching a whole table for its changed rows is as quick as going by an index.
SMALL_TABLE_BYTES = 1_000_000
HINTED_ROWS = 2000
_LAST_PAGES = 16
_SPARE_KEYS = 100  # for rows that other transactions have added meanwhile


class Hints:
    def __init__(
        self,
        connection: Connection,
        statement: Statement,
        targets: list[Target],
        tables: list[Table],
        catalog: Catalog,
    ) -> None:
        self._large = _large(connection, [catalog.by_name[table.name].reader for table in tables])
        self._conditions: dict[str, str] = {}
        self._key: list[str] = []
        self.returning = ""  # makes the statement give the keys of the rows that it changes
        if self._large and len(targets) == 1 and _can_return_keys(statement, targets[0], catalog):
            table, self._key = targets[0].table, targets[0].table.key
            self._conditions = _conditions(table, catalog.schema)
            self.returning = "RETURNING " + ", ".join(
                f"{targets[0].alias}.{quote(name)}::text" for name in self._key
            )

    def set_keys(self, keys: list[list[Value]]) -> str:
        """The cursors were declared before the keys were known, and read them from these settings."""
        arrays = (literal([key[place] for key in keys]) for place in range(len(self._key)))
        settings = (f"length(set_config('signoff.key_{at}', {each}, true))" for at, each in enumerate(arrays))
        return f"SELECT {', '.join(settings)}"

    def by_key(self, relation: Relation) -> str | None:
        return self._conditions.get(relation.table.name) if relation in self._large else None

    def for_new_rows(self, relation: Relation, tally: Counts) -> list[str]:
        """Rows that a trigger adds mostly have the highest keys, or lie in the last pages."""
        count = tally["insert"] + tally["update"]
        if relation not in self._large or count > HINTED_ROWS:
            return []
        hints = [hint] if (hint := self.by_key(relation)) else []
        if len(relation.table.key) == 1:
            key = quote(relation.table.key[0])
            highest = f"SELECT {key} FROM {relation.source} ORDER BY 1 DESC LIMIT {count + _SPARE_KEYS}"
            hints.append(f"t.{key} = ANY(ARRAY({highest}))")
        if relation.kind == "r":
            pages = f"pg_relation_size({relation.oid}) / current_setting('block_size')::int"
            hints.append(f"t.ctid >= (SELECT format('(%s,0)', greatest({pages} - {_LAST_PAGES}, 0))::tid)")
        return hints


def _large(connection: Connection, relations: list[Relation]) -> set[Relation]:
    leaves = {leaf.oid: relation for relation in relations for leaf in relation.leaves if leaf.file}
    sizes: Counter[Relation] = Counter()
    query = f"SELECT oid, pg_relation_size(oid) FROM unnest({literal(list(leaves))}::oid[]) oid"
    for oid, size in connection.execute(query) if leaves else ():
        sizes[leaves[oid]] += size or 0
    return {relation for relation, size in sizes.items() if size > SMALL_TABLE_BYTES}


def _can_return_keys(statement: Statement, target: Target, catalog: Catalog) -> bool:
    table, relation = target.table, catalog.by_name[target.table.name]
    is_filtered = statement.verb in ("UPDATE", "DELETE") and "WHERE" in statement.words
    is_plain = relation.reader is relation and relation.readable and not relation.hides_rows
    has_keys = bool(table.key and target.alias) and not any(
        "[" in column.type for column in table.key_columns
    )
    return (
        (is_filtered or statement.verb == "INSERT")
        and is_plain
        and has_keys
        and not (statement.returns_rows or table.has_rules)
    )


def _conditions(table: Table, schema: Schema) -> dict[str, str]:
    """For the table, and for those that refer to it."""
    conditions = {
        table.name: " AND ".join(
            f"t.{column.sql} = ANY((SELECT current_setting('signoff.key_{place}'))::{column.type}[])"
            for place, column in enumerate(table.key_columns)
        )
    }
    parents = [table]
    for parent in parents:
        rows = f"FROM {parent.sql} t WHERE {conditions[parent.name]}"
        for child, link in schema.children(parent.name):
            if child.name not in conditions and "select" in child.rights:
                conditions[child.name] = " AND ".join(
                    f"t.{quote(own)} = ANY(ARRAY(SELECT {quote(theirs)} {rows}))"
                    for own, theirs in link.pairs
                )
                parents.append(child)
    return conditions
