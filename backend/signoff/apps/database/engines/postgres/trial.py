"""Runs a write in an open PostgreSQL transaction and finds out what it did."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, closing

from psycopg import capabilities, errors

from signoff.apps.database.engines.base import Limits, busy
from signoff.apps.database.engines.postgres.catalog import Catalog, read_catalog
from signoff.apps.database.engines.postgres.connection import Connection, literal
from signoff.apps.database.engines.postgres.versions import Versions, column_list, first_rows, summarise
from signoff.apps.database.engines.preview import SAMPLE_ROWS, TableChange, Trial
from signoff.apps.database.engines.schema import Operation, Table
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import Target, created_table, tables_losing_data
from signoff.apps.database.engines.values import Rows, take
from signoff.errors import Refused

# Up to this size, searching a whole table for its changed rows is as quick as going by an index.
SMALL_TABLE_BYTES = 1_000_000
_HINTS = Limits(rows=2000)
_CHUNK_ROWS = 200
_COUNTS = """
SELECT oid, inserted, updated, deleted
FROM pg_class, pg_stat_get_xact_tuples_inserted(oid) inserted, pg_stat_get_xact_tuples_updated(oid) updated,
    pg_stat_get_xact_tuples_deleted(oid) deleted
WHERE oid >= 16384 AND relkind = 'r' AND inserted + updated + deleted > 0
"""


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
    if not columns:
        # An empty stream tells nothing of its columns, but the statement is still there to ask.
        described = connection.pgconn.describe_prepared(b"")
        columns = [(described.fname(place) or b"").decode() for place in range(described.nfields)]
    return Rows(columns, rows, more), total


def _execute(connection: Connection, text: str, returns_rows: bool, limits: Limits) -> tuple[Rows, int]:
    if returns_rows:
        outcome = fetch(connection, text, limits, finish=True)
    else:
        outcome = Rows(), connection.execute(text, prepare=False, binary=True).rowcount  # extended protocol
    connection.execute("SET CONSTRAINTS ALL IMMEDIATE")  # what would fail or fire at commit does so now
    return outcome


def _counters(connection: Connection, catalog: Catalog) -> Counter[tuple[str, Operation]]:
    """The server's own tally of this connection's writes, those of triggers and cascades included."""
    counters: Counter[tuple[str, Operation]] = Counter()
    operations: tuple[Operation, ...] = ("insert", "update", "delete")
    for oid, *counts in connection.execute(_COUNTS):
        if table := catalog.by_oid.get(oid):
            for how, count in zip(operations, counts, strict=True):
                counters[table.name, how] += count
    return counters


def _returns_rows(statement: Statement) -> bool:
    depth, outer = 0, []
    for word in statement.words:
        depth += (word == "(") - (word == ")")
        if not depth:
            outer.append(word)
    return "RETURNING" in outer or (
        statement.verb not in outer and not {"INTO", "SET", "DELETE"} & set(outer)
    )


def change_data(
    connection: Connection,
    observe: Callable[[], AbstractContextManager[Connection]],
    statement: Statement,
    targets: list[Target],
    catalog: Catalog,
    limits: Limits,
) -> Trial:
    target = targets[0] if len(targets) == 1 and targets[0].alias else None
    state = "SELECT pg_current_xact_id()::xid, current_setting('track_counts')::bool"
    xid, counting = connection.execute(state).fetchall()[0]
    if not counting:
        raise Refused("A preview needs the PostgreSQL setting track_counts, which is off.")
    returns_rows = _returns_rows(statement)
    hinting = bool(
        target and not returns_rows and _worth_hinting(connection, statement, target.table, catalog)
    )
    earlier = _counters(connection, catalog)
    if target and hinting:
        hinted = f"{statement.text}\nRETURNING ROW({target.alias}.*)::text"
        touched, rows_changed = _execute(connection, hinted, True, _HINTS)
    else:
        touched, rows_changed = _execute(connection, statement.text, returns_rows, limits)
    counts: defaultdict[str, dict[Operation, int]] = defaultdict(dict)
    for (name, how), count in (_counters(connection, catalog) - earlier).items():
        counts[name][how] = count

    trial = Trial(statement, catalog.schema, rows_changed, [], [], [], Rows() if hinting else touched)
    pinned = {each.table.name: each.pinned for each in targets if each.table.kind == "table"}
    with observe() as observer:
        versions = Versions(connection, observer, xid, catalog.schema)
        if target and hinting and touched.rows and not touched.truncated:
            versions.hint_from_rows(target.table, [str(row[0]) for row in touched.rows], set(counts))
        for name in sorted({*counts, *pinned}):
            table, named = catalog.schema.tables[name], name in pinned
            change, found = versions.change(
                table, counts[name], pinned.get(name, ()), sample=named or not pinned
            )
            (trial.direct if named else trial.indirect).append(change)
            # A row that another transaction has also locked carries a shared id, and so cannot be sealed.
            if (
                named
                and not table.triggers
                and found < min(rows_changed, change.rows - counts[name].get("insert", 0))
            ):
                raise busy()
    if statement.words[0] == "WITH" and (len(targets) > 1 or returns_rows):
        trial.rows_changed = sum(change.rows for change in trial.direct or trial.indirect)
    _name_triggers(trial, [each.table for each in targets])
    return trial


def _worth_hinting(connection: Connection, statement: Statement, table: Table, catalog: Catalog) -> bool:
    if statement.verb == "MERGE" or not table.key or "CREATE RULE" in table.definition:
        return False
    related = {table.name, *(child.name for child, _ in catalog.schema.children(table.name))}
    oids = [oid for oid, each in catalog.by_oid.items() if each.name in related]
    query = f"SELECT sum(pg_relation_size(oid)) FROM unnest({literal(oids)}::oid[]) oid"
    return bool(connection.execute(query).fetchall()[0][0] > SMALL_TABLE_BYTES)


def _name_triggers(trial: Trial, targets: list[Table]) -> None:
    events: dict[str, set[str]] = {table.name: {trial.statement.verb.lower()} for table in targets}
    for change in (*trial.direct, *trial.indirect):
        happened = {"truncate"} if trial.statement.verb == "TRUNCATE" else change.counts
        events.setdefault(change.table.name, set()).update(happened)
    tables = (trial.schema.tables[name] for name in events)
    trial.triggers = [
        (table, trigger)
        for table in tables
        for trigger in table.triggers
        if trigger.events & events[table.name]
    ]


def _whole_table(connection: Connection, table: Table, how: Operation, columns: str = "t.*") -> TableChange:
    count, digest = summarise(connection, table, columns, "true")
    rows = first_rows(connection, table, "true")
    return TableChange(
        table, {how: count}, digest, [(None, row) if how == "insert" else (row, None) for row in rows]
    )


def change_schema(connection: Connection, statement: Statement, catalog: Catalog, limits: Limits) -> Trial:
    schema = catalog.schema
    trial = Trial(statement, schema, 0, [], [], [])
    losing = tables_losing_data(statement, schema)
    named = len(losing)
    connection.execute(
        "SET LOCAL synchronize_seqscans = off"
    )  # samples before and after start at the same row
    for table in losing:
        connection.execute(f"LOCK TABLE {table.sql}")  # nothing may slip in between the count and the change
        change = _whole_table(connection, table, "update" if statement.verb == "ALTER" else "delete")
        (trial.direct if len(trial.direct) < named else trial.indirect).append(change)
        if statement.verb == "TRUNCATE" and "CASCADE" in statement.words:
            losing.extend(child for child, _ in schema.children(table.name) if child not in losing)

    def note(notice: errors.Diagnostic) -> None:
        trial.consequences.extend((notice.message_detail or notice.message_primary or "").splitlines())

    connection.add_notice_handler(note)
    try:
        _execute(connection, statement.text, False, limits)
    finally:
        connection.remove_notice_handler(note)
    if statement.verb == "TRUNCATE":
        _name_triggers(trial, [])
    elif statement.verb == "ALTER":
        for change in trial.direct:
            rows = connection.execute(f"SELECT * FROM {change.table.sql} LIMIT {SAMPLE_ROWS}")
            change.show_altered([column.name for column in rows.description or []], rows)
    elif statement.verb == "CREATE" and {"AS", "INTO"} & set(statement.words):
        afterwards = read_catalog(connection, cache=False).schema
        if made := created_table(statement, schema, afterwards):
            trial.direct.append(_whole_table(connection, made.table, "insert", column_list(made.pinned)))
    trial.rows_changed = sum(change.rows for change in trial.direct)
    return trial
