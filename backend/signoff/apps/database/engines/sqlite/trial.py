"""Runs a write in an open SQLite transaction and finds out what it did."""

import random
import re
import sqlite3
from collections import deque

from signoff.apps.database.engines.base import Limits
from signoff.apps.database.engines.preview import SAMPLE_ROWS, TableChange, Trial
from signoff.apps.database.engines.schema import Schema, Table
from signoff.apps.database.engines.sqlite.catalog import read_schema
from signoff.apps.database.engines.sqlite.changelog import ChangeLog
from signoff.apps.database.engines.sqlite.connection import Guard, guarded, time_limit
from signoff.apps.database.engines.sqlite.quoting import check_quoted_names
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import (
    Target,
    created_table,
    find_targets,
    picks_rows_at_random,
    tables_losing_data,
)
from signoff.apps.database.engines.values import Rows, take


def fetch(cursor: sqlite3.Cursor, limits: Limits) -> Rows:
    return Rows([column[0] for column in cursor.description or []], *take(cursor, limits.rows, limits.size))


def run_trial(
    connection: sqlite3.Connection, statement: Statement, schema: Schema, seed: int, limits: Limits
) -> Trial:
    check_quoted_names(connection, statement, limits)
    if picks_rows_at_random(statement):
        numbers = random.Random(seed)
        connection.create_function("random", 0, lambda: numbers.getrandbits(64) - 2**63)
    targets = [] if statement.changes_schema else find_targets(statement, schema)
    with guarded(connection, limits) as plan:
        connection.execute(f"EXPLAIN {statement.text}").close()
    triggers = [
        (table, trigger)
        for table in schema.tables.values()
        for trigger in table.triggers
        if trigger.name in plan.triggers and not statement.changes_schema
    ]
    trial = Trial(statement, schema, 0, [], [], triggers)
    if statement.changes_schema:
        _change_schema(connection, trial, plan, limits)
    else:
        _change_data(connection, trial, targets, plan, limits)
    return trial


def _execute(connection: sqlite3.Connection, trial: Trial, limits: Limits) -> None:
    with guarded(connection, limits):
        cursor = connection.execute(trial.statement.text)
        trial.returned = fetch(cursor, limits)
        deque(cursor, maxlen=0)  # the statement must run to its end


def _written_tables(plan: Guard, schema: Schema) -> list[Table]:
    return [schema.tables[name] for name in sorted(plan.written) if name in schema.tables]


def _change_data(
    connection: sqlite3.Connection, trial: Trial, targets: list[Target], plan: Guard, limits: Limits
) -> None:
    statement = trial.statement
    pinned = {target.table.name: target.pinned for target in targets}
    tables = _written_tables(plan, trial.schema)
    through_view = any(table.kind == "view" and table.name in pinned for table in tables)
    # The rows that REPLACE deletes fire triggers only under this setting, which would change a user's own.
    has_triggers = any(table.triggers for table in tables)
    if not has_triggers:
        connection.execute("PRAGMA recursive_triggers = ON")
    code = " ".join([statement.text, *(trigger.definition for _, trigger in trial.triggers)])
    logs = []
    with time_limit(connection, limits.seconds):
        for number, table in enumerate(tables):
            named = table.name in pinned
            if table.kind == "view" or (table.kind == "external" and not named):
                continue
            log = ChangeLog(connection, table, pinned.get(table.name, ()), number)
            if table.kind == "table":
                log.watch()
            if table.kind == "external" or (has_triggers and _may_replace(f"{code} {table.definition}")):
                log.copy_table()
            logs.append((table, log))
    _execute(connection, trial, limits)
    (trial.rows_changed,) = connection.execute("SELECT changes()").fetchone()
    with time_limit(connection, limits.seconds):
        for table, log in logs:
            named = table.name in pinned
            cascades_to_itself = any(key.parent == table.name for key in table.foreign_keys)
            repeats = len(plan.written[table.name]) > 1 or cascades_to_itself or not named
            change = log.finish(repeats=repeats, sample=named or through_view or not pinned)
            if named or change.rows:
                (trial.direct if named else trial.indirect).append(change)
    if through_view:
        trial.rows_changed = sum(change.rows for change in trial.indirect)


def _may_replace(code: str) -> bool:
    return bool(re.search(r"(?i)\bREPLACE\b(?!\s*\()", code))


def _change_schema(connection: sqlite3.Connection, trial: Trial, plan: Guard, limits: Limits) -> None:
    statement, schema = trial.statement, trial.schema
    losing = tables_losing_data(statement, schema)
    # DROP TABLE deletes the rows first, and that cascades.
    children = [
        table for table in _written_tables(plan, schema) if table not in losing and table.kind == "table"
    ]
    logs = [ChangeLog(connection, table, (), number) for number, table in enumerate(losing + children)]
    with time_limit(connection, limits.seconds):
        for log in logs[: len(losing)]:
            log.log_every_row("delete" if statement.verb == "DROP" else "update")
            trial.direct.append(log.finish(repeats=False, sample=True, exists=False))
    for log in logs[len(losing) :]:
        log.watch()
    _execute(connection, trial, limits)
    with time_limit(connection, limits.seconds):
        cascaded: list[TableChange] = [log.finish(repeats=True, sample=False) for log in logs[len(losing) :]]
        trial.indirect = [change for change in cascaded if change.rows]
        for change in trial.direct if statement.verb == "ALTER" else []:
            rows = connection.execute(f"SELECT * FROM {change.table.sql} NOT INDEXED LIMIT {SAMPLE_ROWS}")
            change.show_altered([column[0] for column in rows.description], rows)
        if made := created_table(statement, schema, read_schema(connection)):
            log = ChangeLog(connection, made.table, made.pinned, len(logs))
            log.log_every_row("insert")
            trial.direct.append(log.finish(repeats=False, sample=True))
    trial.rows_changed = sum(change.rows for change in trial.direct)
