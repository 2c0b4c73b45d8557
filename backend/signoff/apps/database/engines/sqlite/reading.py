"""Runs a query without loading values that are too large to show."""

import sqlite3

from signoff.apps.database.engines.limits import Limits
from signoff.apps.database.engines.sqlite.connection import guarded
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.values import Rows, take

LARGEST_VALUE = 64_000_000  # bytes, on the way to a result
_ORDINARY_VALUE = 4_000_000


def fetch(cursor: sqlite3.Cursor, limits: Limits) -> Rows:
    return Rows([column[0] for column in cursor.description or []], *take(cursor, limits.rows, limits.size))


def _query(connection: sqlite3.Connection, sql: str, limits: Limits) -> Rows:
    with guarded(connection, limits):
        cursor = connection.execute(sql)
        try:
            return fetch(cursor, limits)
        finally:
            cursor.close()


def read_rows(connection: sqlite3.Connection, statement: Statement, limits: Limits) -> Rows:
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _ORDINARY_VALUE)
    try:
        return _query(connection, statement.text, limits)
    except sqlite3.DataError:
        if statement.verb not in ("SELECT", "WITH", "VALUES"):
            raise
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_VALUE)
    columns = _query(connection, f"SELECT * FROM ({statement.text}) LIMIT 0", limits).columns
    names = [f"value_{index}" for index in range(len(columns))]
    # SQLite knows a blob's length without reading it. What stands in for a value is still over the cap.
    cut = ", ".join(
        f"CASE WHEN length({name}) > {limits.size} THEN zeroblob({limits.size + 1}) ELSE {name} END"
        for name in names
    )
    found = _query(
        connection, f"WITH found({', '.join(names)}) AS ({statement.text}) SELECT {cut} FROM found", limits
    )
    return Rows(columns, found.rows, found.truncated)
