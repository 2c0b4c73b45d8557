"""A change to most of a table is sealed by the whole table before and after, which is quicker than a log."""

import sqlite3
from collections import Counter
from collections.abc import Callable

from signoff.apps.database.engines.changes import PROBE_ROWS, Counts
from signoff.apps.database.engines.schema import Operation, quote
from signoff.apps.database.engines.sqlite.changelog import OVERFLOW, ChangeLog, row_key
from signoff.apps.database.engines.sqlite.digest import digest_rows

LARGE_ROWS = 5000
_SHARE_BEFORE_COUNTING = 50  # a statement that changes fewer than one row in so many is only logged


class WholeTable(ChangeLog):
    """For an UPDATE or DELETE that sets off nothing else. Its log may hold only the first rows."""

    _whole: tuple[Operation, int, str] | None = None

    def _digest_table(self, columns: list[str]) -> str:
        return digest_rows(self._connection, f"{self._source} t", f"t.{row_key(self.table)[0]}", columns)

    def run(self, execute: Callable[[], int], how: Operation, *, varies: bool, logs_all: bool) -> None:
        """`execute` runs the statement, and gives the number of rows that it changed."""
        self.events = ("update", "move") if how == "update" else ("delete",)
        run, key = self._run, row_key(self.table)[0]
        ends = ", ".join(f"(SELECT {end}({key}) FROM {self._source})" for end in ("min", "max"))
        first, last = run(f"SELECT {ends}").fetchone()
        span = (last or 0) - (first or 0)
        if span < LARGE_ROWS:
            self.watch()
            execute()
            return
        run("SAVEPOINT attempt")
        try:
            self.watch(most=max(LARGE_ROWS, min(span // _SHARE_BEFORE_COUNTING, 20 * LARGE_ROWS)))
            execute()
            return
        except sqlite3.IntegrityError as error:
            if str(error) != OVERFLOW:
                raise
        entries = self.first_entries(2 * PROBE_ROWS)
        run("ROLLBACK TO attempt")
        (total,) = run(f"SELECT count(*) FROM {self._source}").fetchone()
        before = self._digest_table(self._columns)
        if logs_all:
            self.watch()
        else:
            self.load(entries)
        changed = execute()
        # Columns that vary are left out of the digest, which then cannot tell which rows got them.
        if changed == total or (changed * 2 >= total and not varies):
            self._whole, self.is_partial = (how, changed, before), not logs_all
        else:
            run("ROLLBACK TO attempt")
            self.watch()
            execute()

    def counts(self) -> Counts:
        return Counter({self._whole[0]: self._whole[1]}) if self._whole else super().counts()

    def digest(self, columns: list[str]) -> str | None:
        if not self._whole:
            return super().digest(columns)
        return self._whole[2] + self._digest_table([quote(name) for name in columns] or ["0"])
