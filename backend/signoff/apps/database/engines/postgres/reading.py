"""Runs a query without fetching rows that are too large to show."""

from contextlib import closing

from psycopg import capabilities, errors, pq
from psycopg.pq.abc import PGresult

from signoff.apps.database.engines.limits import Limits
from signoff.apps.database.engines.postgres.connection import Connection
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.values import Rows, take

_CHUNK_ROWS = 200
_MEASURED = (17, 25, 1043)  # bytea, text and varchar know their size


def _names(described: PGresult) -> list[str]:
    return [(described.fname(place) or b"").decode() for place in range(described.nfields)]


def fetch(connection: Connection, query: str, limits: Limits, *, finish: bool) -> tuple[Rows, int]:
    """Stream a result, so that only the rows we keep take memory. `finish` runs on to count the rest.

    Streaming uses the extended protocol, in which the server takes one statement and no more.
    """
    cursor = connection.cursor()
    size = _CHUNK_ROWS if finish and capabilities.has_stream_chunked() else 1
    with closing(cursor.stream(query, size=size)) as stream:  # type: ignore[type-var]
        rows, more = take(stream, limits.rows, limits.size)
        columns = [column.name for column in cursor.description or []]
        total = len(rows) + more + (sum(1 for _ in stream) if finish else 0)
    # An empty stream tells nothing of its columns, but the statement is still there to ask.
    return Rows(columns or _names(connection.pgconn.describe_prepared(b"")), rows, more), total


def read_rows(connection: Connection, statement: Statement, limits: Limits) -> Rows:
    if statement.verb not in ("SELECT", "WITH", "VALUES", "TABLE"):
        return fetch(connection, statement.text, limits, finish=False)[0]
    prepared = connection.pgconn.prepare(b"", statement.text.encode())
    if prepared.status != pq.ExecStatus.COMMAND_OK:
        raise errors.error_from_result(prepared)
    described = connection.pgconn.describe_prepared(b"")
    names = [f"value_{place}" for place in range(described.nfields)]
    sizes = [
        f"coalesce(octet_length({name}{'' if described.ftype(place) in _MEASURED else '::text'}), 0)::int8"
        for place, name in enumerate(names)
        if described.fsize(place) == -1
    ]
    if not sizes:
        return fetch(connection, statement.text, limits, finish=False)[0]
    # The server sends a row that is over the cap with no values, and with a last column that is over it.
    values = ", ".join(f"CASE WHEN fits THEN {name} END" for name in names)
    query = (
        f"SELECT {values}, repeat('x', (NOT fits)::int * {limits.size + 1}) FROM "
        f"(SELECT *, {' + '.join(sizes)} <= {limits.size} AS fits "
        f"FROM (SELECT * FROM ({statement.text}) given OFFSET 0) found({', '.join(names)}) OFFSET 0) measured"
    )
    found = fetch(connection, query, limits, finish=False)[0]
    return Rows(_names(described), [row[:-1] for row in found.rows], found.truncated)
