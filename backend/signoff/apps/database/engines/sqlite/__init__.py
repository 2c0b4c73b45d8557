"""A SQLite file. A marker row, written in a change's own transaction, proves that it was applied."""

import json
import secrets
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from signoff.apps.database.engines.base import LEDGER_TABLE, OWN_STORE, Database, Json, Limits, busy
from signoff.apps.database.engines.preview import (
    Preview,
    Seal,
    build_preview,
    fingerprint,
    require_same_database,
)
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.engines.sqlite.catalog import read_schema
from signoff.apps.database.engines.sqlite.connection import connect, guarded
from signoff.apps.database.engines.sqlite.quoting import check_quoted_names
from signoff.apps.database.engines.sqlite.trial import fetch, run_trial
from signoff.apps.database.engines.statement import RESERVED_PREFIX, Statement
from signoff.apps.database.engines.values import Rows
from signoff.errors import Refused, Uncertain

MARKERS = f"{RESERVED_PREFIX}_applied"
LARGEST_VALUE = 64_000_000  # bytes, in a read
_OWN_STORES = ({LEDGER_TABLE}, {"checkpoints", "writes"}, {"store", "store_migrations"})

# SQLite waits for a lock by sleeping and polling; our own writers queue here instead.
_writers: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


class SqliteDatabase(Database):
    dialect = "sqlite"

    def __init__(self, path: Path, limits: Limits) -> None:
        self.path = path.expanduser().resolve()
        self.limits = limits
        self._identity = fingerprint(str(self.path))

    def schema(self) -> Schema:
        with connect(self.path, self.limits) as connection:
            return _checked_schema(connection)

    def _read(self, statement: Statement) -> Rows:
        with connect(self.path, self.limits) as connection:
            _checked_schema(connection)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA query_only = ON")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_VALUE)
            check_quoted_names(connection, statement, self.limits)
            with guarded(connection, self.limits):
                cursor = connection.execute(statement.text)
                rows = fetch(cursor, self.limits)
                cursor.close()
                return rows

    @contextmanager
    def _transaction(self) -> Iterator[tuple[sqlite3.Connection, Schema]]:
        turn = _writers[self.path]
        if not turn.acquire(timeout=self.limits.seconds):
            raise busy()
        try:
            with connect(self.path, self.limits) as connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("PRAGMA synchronous = EXTRA")  # a commit must survive a power cut
                connection.execute("BEGIN IMMEDIATE")
                yield connection, _checked_schema(connection)
        finally:
            turn.release()

    def _preview(self, statement: Statement) -> Preview:
        seed = secrets.randbits(52)
        with self._transaction() as (connection, schema):
            trial = run_trial(connection, statement, schema, seed, self.limits)
        return build_preview(trial, self._identity, seed)

    def apply(self, sql: str, seal: Seal, key: str, remember: Callable[[Json], None]) -> Json:
        require_same_database(seal, self._identity)
        with self._transaction() as (connection, schema):
            if earlier := _marked_result(connection, key):
                return earlier
            result = run_trial(connection, self.classify(sql), schema, seal["seed"], self.limits).result(seal)
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS main.{MARKERS} "
                "(key TEXT PRIMARY KEY, result TEXT, at TEXT DEFAULT CURRENT_TIMESTAMP) WITHOUT ROWID"
            )
            marker = json.dumps({"rows_changed": result["rows_changed"]})
            connection.execute(f"INSERT INTO main.{MARKERS} (key, result) VALUES (?, ?)", [key, marker])
            try:
                connection.execute("COMMIT")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_IOERR:
                    raise Uncertain(
                        f"The disk failed during the commit ({error}). Check the data."
                    ) from error
                raise
        return result

    def recover(self, seal: Seal, key: str, memo: Json | None) -> Json | None:
        if seal["database"] != self._identity:
            raise Uncertain("The database setting has changed, so the outcome cannot be looked up.")
        with self._transaction() as (connection, _):
            return _marked_result(connection, key)


def _checked_schema(connection: sqlite3.Connection) -> Schema:
    """Signoff's stores are known by their tables, so no link or copy gets round this."""
    schema = read_schema(connection)
    if any(tables <= schema.tables.keys() for tables in _OWN_STORES):
        raise Refused(OWN_STORE)
    return schema


def _marked_result(connection: sqlite3.Connection, key: str) -> Json | None:
    if not connection.execute("SELECT 1 FROM main.sqlite_master WHERE name = ?", [MARKERS]).fetchone():
        return None
    row = connection.execute(f"SELECT result FROM main.{MARKERS} WHERE key = ?", [key]).fetchone()
    return dict(json.loads(row[0])) if row else None
