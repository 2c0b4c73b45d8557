"""Exports each finished turn over OTLP, once an OpenTelemetry endpoint is set."""

import os

from sqlalchemy import Connection, Row, select

from signoff.ledger import audit, reading, records, tables, transaction
from signoff.server.operations.forwarder import Forwarder

BATCH = 50
_CURSOR = ("", "relay", "traces")  # the last audit record that was exported; it is no team's


def _finished_since_cursor(db: Connection) -> list[Row[int, str]]:
    last = records.get(db, *_CURSOR)
    column = tables.audit.c
    query = select(column.seq, column.trace_id).where(column.seq > last, column.type == "answer")
    return list(db.execute(query.order_by(column.seq).limit(BATCH)))


def _send(finished: list[Row[int, str]]) -> None:
    from signoff.server.operations.spans import export

    with reading() as db:
        turns = [list(audit.events(db, None, trace_id=trace_id)) for _, trace_id in finished]
    export(turns)
    with transaction() as db:
        records.put(db, *_CURSOR, finished[-1].seq)


def _is_wanted() -> bool:
    names = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    return any(map(os.environ.get, names)) and os.environ.get("OTEL_SDK_DISABLED", "").lower() != "true"


def begin() -> None:
    """Turns that ended before the export was first turned on stay at home."""
    if _is_wanted():
        with transaction() as db:
            if records.get(db, *_CURSOR) is None:
                records.put(db, *_CURSOR, db.scalar(select(tables.audit_head.c.seq)))


def forwarder() -> Forwarder[Row[int, str]] | None:
    return Forwarder("traces", _finished_since_cursor, _send) if _is_wanted() else None
