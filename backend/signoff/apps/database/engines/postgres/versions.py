"""Finds the rows that an open transaction has changed, with no trigger, log or special privilege.

PostgreSQL keeps both versions of a changed row. The old one, which a second connection still sees, carries
the writer's transaction id in `xmax`; the new one carries it in `xmin`. Rows are summed up on the server.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from signoff.apps.database.engines.postgres.connection import Connection, literal
from signoff.apps.database.engines.preview import SAMPLE_ROWS, Row, TableChange
from signoff.apps.database.engines.schema import Operation, Schema, Table, quote


def summarise(connection: Connection, table: Table, columns: str, where: str) -> tuple[int, str]:
    """The number of rows, and a digest that does not depend on their order."""
    count, digest = connection.execute(
        f'SELECT count(*), sum(hashtextextended(ROW({columns})::text COLLATE "C", 0))::text '
        f"FROM {table.sql} t WHERE {where}"
    ).fetchall()[0]
    return count, f"{count}:{digest}"


def first_rows(connection: Connection, table: Table, where: str, extra: str = "") -> list[Row]:
    return connection.execute(
        f"SELECT {extra} t.* FROM {table.sql} t WHERE {where} LIMIT {SAMPLE_ROWS}"
    ).fetchall()


def column_list(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names))


@dataclass
class Versions:
    writer: Connection
    observer: Connection
    xid: str
    schema: Schema
    # For each table, a condition that an index can serve and that probably covers its changed rows.
    hints: dict[str, str] = field(default_factory=dict)

    def hint_from_rows(self, table: Table, rows: list[str], changed: set[str]) -> None:
        """Narrow the search to these rows of a table, and to the rows that refer to them."""
        known = f"unnest({literal(rows)}::text[]::{table.sql}[])"
        key = column_list(table.key)
        self.hints[table.name] = f"({key}) IN (SELECT {key} FROM {known})"
        parents = [table]
        for parent in parents:
            for child, link in self.schema.children(parent.name):
                if child.name in changed and child.name not in self.hints:
                    keys = f"SELECT {column_list(link.parent_columns)} FROM {parent.sql}"
                    within = f"{keys} WHERE {self.hints[parent.name]}"
                    self.hints[child.name] = f"({column_list(link.columns)}) IN ({within})"
                    parents.append(child)

    def _find(
        self, side: Connection, mark: str, table: Table, columns: str, expected: int
    ) -> tuple[str, int, str]:
        """A hint only saves time: when it finds too few rows, the whole table is searched."""
        marked = f"t.{mark} = '{self.xid}'::xid"
        if hint := self.hints.get(table.name):
            count, digest = summarise(side, table, columns, f"{marked} AND {hint}")
            if count >= expected:
                return f"{marked} AND {hint}", count, digest
        return marked, *summarise(side, table, columns, marked)

    def change(
        self, table: Table, counts: dict[Operation, int], pinned: Sequence[str], *, sample: bool
    ) -> tuple[TableChange, int]:
        """What happened to a table, and how many old versions were found."""
        change, found = TableChange(table, counts), 0
        inserted, updated, deleted = (counts.get(how, 0) for how in ("insert", "update", "delete"))
        if updated or deleted:
            where, found, change.digest = self._find(self.observer, "xmax", table, "t.*", updated + deleted)
            if sample:
                change.pairs = self._pairs(table, where)
                beyond = self.observer.execute(f"SELECT 1 FROM {table.sql} LIMIT 1 OFFSET {found}")
                change.whole = beyond.fetchone() is None
        if (inserted or updated) and (pinned or sample):
            # With the key, two rows that swap their new values differ. A new row's key may be the next id.
            columns = column_list([*pinned, *(table.key if pinned and not inserted else [])])
            where, _, digest = self._find(self.writer, "xmin", table, columns, inserted + updated)
            change.digest += digest
            if sample and inserted and len(change.pairs) < SAMPLE_ROWS:
                shown = [after for _, after in change.pairs]
                added = [row for row in first_rows(self.writer, table, where) if row not in shown]
                change.pairs += [(None, row) for row in added[: SAMPLE_ROWS - len(shown)]]
        return change, found

    def _pairs(self, table: Table, where: str) -> list[tuple[Row | None, Row | None]]:
        """currtid2 follows a row from its old version to its newest, so no key is needed."""
        before = first_rows(self.observer, table, where, "t.tableoid::regclass, t.ctid,")
        # By name, since a partition may order its columns differently.
        columns = column_list([column.name for column in table.columns])
        query = " UNION ALL ".join(
            f"SELECT {place}, {columns} FROM ONLY {part} "
            f"WHERE ctid = (SELECT currtid2({literal(part)}, '{row_id}'))"
            for place, (part, row_id, *_) in enumerate(before)
        )
        after = {row[0]: row[1:] for row in self.writer.execute(query)} if before else {}
        return [(row[2:], after.get(place)) for place, row in enumerate(before)]
