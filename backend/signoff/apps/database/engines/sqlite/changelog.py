"""Logs one table's changes in a temporary table, so that memory stays flat however many rows change."""

import hashlib
import re
import sqlite3
from collections.abc import Sequence

from signoff.apps.database.engines.preview import SAMPLE_ROWS, Row, TableChange
from signoff.apps.database.engines.schema import Table, quote
from signoff.apps.database.engines.statement import RESERVED_PREFIX

_BATCH_BYTES = 2_000_000


class ChangeLog:
    """One entry a changed row: how, its key before and after, its old values, its pinned new values."""

    def __init__(
        self, connection: sqlite3.Connection, table: Table, pinned: Sequence[str], number: int
    ) -> None:
        self._run = connection.execute
        self._table = table
        self._source = f"main.{quote(table.name)}"
        self._log = f"{RESERVED_PREFIX}_log_{number}"
        self._columns = [quote(column.name) for column in table.columns]
        self._pinned = [quote(name) for name in pinned]
        self._old = [f"old_{index}" for index in range(len(self._columns))]
        self._new = [f"new_{index}" for index in range(len(self._pinned))]
        self._copied = False
        self._run(
            f"CREATE TEMP TABLE {self._log} (how, key_before, key_after, {', '.join(self._old + self._new)})"
        )

    def _key(self, row: str) -> str:
        if re.search(r"(?i)\bWITHOUT\s+ROWID\b[^)]*$", self._table.definition):
            return " || ',' || ".join(f"quote({row}.{quote(name)})" for name in self._table.key)
        return f"{row}._rowid_"

    def _entry(self, how: str, old: str | None, new: str | None) -> str:
        keys = [self._key(row) if row else "NULL" for row in (old, new)]
        before = [f"{old}.{name}" if old else "NULL" for name in self._columns]
        after = [f"{new}.{name}" if new else "NULL" for name in self._pinned]
        return ", ".join([f"'{how}'", *keys, *before, *after])

    def watch(self) -> None:
        """Temporary triggers belong to this connection alone, and fire before the user's own."""
        for how, old, new in (("insert", None, "NEW"), ("update", "OLD", "NEW"), ("delete", "OLD", None)):
            self._run(
                f"CREATE TEMP TRIGGER {self._log}_{how} AFTER {how} ON {self._source} "
                f"BEGIN INSERT INTO {self._log} VALUES ({self._entry(how, old, new)}); END"
            )

    def log_every_row(self, how: str) -> None:
        entry = self._entry(how, None, "t") if how == "insert" else self._entry(how, "t", None)
        self._run(f"INSERT INTO {self._log} SELECT {entry} FROM {self._source} t NOT INDEXED")

    def copy_table(self) -> None:
        """For changes that fire no trigger: `finish` finds them by comparing with this copy."""
        self._run(f"CREATE TEMP TABLE {self._log}_copy AS SELECT * FROM {self._log} WHERE 0")
        self._run(
            f"INSERT INTO {self._log}_copy SELECT {self._entry('delete', 't', None)} FROM {self._source} t"
        )
        self._copied = True

    def _log_differences(self) -> None:
        log, source = self._log, self._source
        self._run(
            f"INSERT INTO {log} SELECT * FROM {log}_copy "
            f"WHERE key_before NOT IN (SELECT key_before FROM {log} WHERE key_before NOT NULL) "
            f"EXCEPT SELECT {self._entry('delete', 't', None)} FROM {source} t"
        )
        if self._table.kind == "external":
            self._run(f"UPDATE {log} SET how = 'update' WHERE key_before IN (SELECT _rowid_ FROM {source})")
            self._run(
                f"INSERT INTO {log} SELECT {self._entry('insert', None, 't')} FROM {source} t "
                f"WHERE _rowid_ NOT IN (SELECT key_before FROM {log}_copy)"
            )

    def finish(self, *, repeats: bool, sample: bool, exists: bool = True) -> TableChange:
        """`repeats`: a row may have changed more than once, and only its first entry shows how it was."""
        log = self._log
        if repeats:
            self._run(f"CREATE INDEX {log}_order ON {log} (key_after)")
            self._run(
                f"DELETE FROM {log} AS later WHERE EXISTS "
                f"(SELECT 1 FROM {log} WHERE key_after = later.key_before AND rowid < later.rowid)"
            )
        if self._copied:
            self._log_differences()
        totals = "sum(how = 'insert'), sum(how = 'update'), sum(how = 'delete')"
        inserted, updated, deleted = self._run(f"SELECT {totals} FROM {log}").fetchone()
        change = TableChange(self._table, {}, self._digest())
        if inserted or updated or deleted:
            change.counts = {"insert": inserted, "update": updated, "delete": deleted}
            change.pairs = self._samples(exists) if sample else []
        if exists and sample and (updated or deleted):
            # Stop at the first row that was left alone, so that a small change never counts a large table.
            beyond = self._run(f"SELECT 1 FROM {self._source} LIMIT 1 OFFSET {inserted + updated}")
            change.whole = beyond.fetchone() is None
        return change

    def _digest(self) -> str:
        """SQLite joins each batch into text: far quicker than fetching rows, and other threads run on."""
        (last,) = self._run(f"SELECT coalesce(max(rowid), 0) FROM {self._log}").fetchone()
        batch = last or 1
        if last > SAMPLE_ROWS:
            (pages,), (page_size,) = (
                self._run(f"PRAGMA temp.page_{of}").fetchone() for of in ("count", "size")
            )
            batch = max(1, last * _BATCH_BYTES // (pages * page_size))
        names = ["how", "key_before", *self._old, *self._new]
        joined = ", ".join(f"CAST(group_concat(quote({name})) AS BLOB)" for name in names)
        digests = [hashlib.sha256() for _ in names]
        for start in range(0, last, batch):
            query = f"SELECT {joined} FROM {self._log} WHERE rowid > {start} AND rowid <= {start + batch}"
            for digest, text in zip(digests, self._run(query).fetchone(), strict=True):
                digest.update(text + b"," if text else b"")
        return hashlib.sha256(b"".join(digest.digest() for digest in digests)).hexdigest()

    def _samples(self, exists: bool) -> list[tuple[Row | None, Row | None]]:
        """The after side is read from the table, so it shows what triggers made of the row too."""
        entries = self._run(
            f"SELECT how, coalesce(key_after, key_before), {', '.join(self._old)} FROM {self._log} "
            f"ORDER BY how = 'insert', rowid LIMIT {SAMPLE_ROWS}"
        ).fetchall()
        keys = [key for _, key, *_ in entries]
        current = (
            f"SELECT {self._key('t')}, {', '.join(self._columns)} FROM {self._source} t "
            f"WHERE {self._key('t')} IN ({', '.join('?' * len(keys))})"
        )
        after = {row[0]: row[1:] for row in self._run(current, keys)} if exists else {}
        pairs: dict[object, tuple[Row | None, Row | None]] = {}
        for how, key, *before in entries:
            # REPLACE deletes and inserts under one key, and shows as one row.
            pairs.setdefault(key, (None if how == "insert" else tuple(before), after.get(key)))
        return list(pairs.values())
