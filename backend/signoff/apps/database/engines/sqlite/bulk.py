"""A change to most of a table is sealed by the whole table before and after, which is quicker than a log."""

import sqlite3
from collections import Counter
from collections.abc import Callable

from signoff.apps.database.engines.changes import PROBE_ROWS, Counts
from signoff.apps.database.engines.schema import Operation, Table, quote
from signoff.apps.database.engines.sqlite.changelog import OVERFLOW, ChangeLog
from signoff.apps.database.engines.sqlite.digest import digest_rows
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.values import Row

LARGE_ROWS = 5000
_SHARE_BEFORE_COUNTING = 50  # a statement that changes fewer than one row in so many is only logged


class WholeTable(ChangeLog):
    """For an UPDATE or DELETE that sets off nothing else. Its log may hold only the first rows."""

    _whole: tuple[int, str] | None = None  # the number of rows changed, and the digest from before

    def __init__(self, connection: sqlite3.Connection, table: Table, statement: Statement, updated: set[str]):
        """`updated` names the columns that the statement sets."""
        super().__init__(connection, table, 0)
        self._how: Operation = "update" if statement.verb == "UPDATE" else "delete"
        self.events = ("update", "move") if self._how == "update" else ("delete",)
        moves = bool(updated - {column.name for column in table.columns if not column.numbered})
        # While each row keeps its place, its other columns are as they were before.
        self._written = {column.name for column in table.columns} if moves else updated
        filters = {"WHERE", "LIMIT", "FROM"} if self._how == "update" else {"WHERE", "LIMIT"}
        self._takes_every_row = not (moves or filters & set(statement.words))

    def _digest_table(self, columns: list[str]) -> str:
        return digest_rows(self._connection, f"{self._source} t", f"t.{self._key[0]}", columns)

    def _try_logging(self, execute: Callable[[], int], span: int) -> list[Row] | None:
        """Runs and logs the statement. If it is too large for that, gives its first rows instead."""
        if self._takes_every_row and self.has_more_rows_than(LARGE_ROWS):
            first_rows = f"SELECT {self._image('t')} FROM {self._source} t LIMIT {2 * PROBE_ROWS}"
            return self._run(first_rows).fetchall()
        try:
            self.watch(most=max(LARGE_ROWS, min(span // _SHARE_BEFORE_COUNTING, 20 * LARGE_ROWS)))
            execute()
        except sqlite3.IntegrityError as error:
            if str(error) != OVERFLOW:
                raise
            entries = self.first_entries(2 * PROBE_ROWS)
            self._run("ROLLBACK TO attempt")
            return entries
        return None

    def run(self, execute: Callable[[], int], *, varies: bool, logs_all: bool) -> None:
        """`execute` runs the statement, and gives the number of rows that it changed."""
        run = self._run
        ends = ", ".join(f"(SELECT {end}({self._key[0]}) FROM {self._source})" for end in ("min", "max"))
        first, last = run(f"SELECT {ends}").fetchone()
        if (span := (last or 0) - (first or 0)) >= LARGE_ROWS:
            run("SAVEPOINT attempt")
            if (entries := self._try_logging(execute, span)) is None:
                return
            (total,) = run(f"SELECT count(*) FROM {self._source}").fetchone()
            before = self._digest_table(self._columns)
            if logs_all:
                self.watch()
            else:
                self.load(entries)
            changed = execute()
            # Columns that vary are left out of the digest, which then cannot tell which rows got them.
            if changed == total or (changed * 2 >= total and not varies):
                self._whole, self.is_partial = (changed, before), not logs_all
                return
            run("ROLLBACK TO attempt")
        self.watch()
        execute()

    def counts(self) -> Counts:
        return Counter({self._how: self._whole[0]}) if self._whole else super().counts()

    def digest(self, columns: list[str]) -> str | None:
        if not self._whole:
            return super().digest(columns)
        written = [quote(name) for name in columns if name in self._written]
        return self._whole[1] + self._digest_table(written or ["0"])
