"""A PostgreSQL database. The server's own commit log proves that a change was applied, so we add no table."""

import secrets
import time
from collections.abc import Callable
from functools import partial

import psycopg

from signoff.apps.database.engines.base import Database, Json, Limits
from signoff.apps.database.engines.postgres.catalog import Catalog, read_catalog
from signoff.apps.database.engines.postgres.connection import Connection, literal, transaction
from signoff.apps.database.engines.postgres.reach import check_functions, check_reach, hold_sequences
from signoff.apps.database.engines.postgres.trial import change_data, change_schema, fetch
from signoff.apps.database.engines.preview import Preview, Seal, Trial, build_preview, require_same_database
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import find_targets, picks_rows_at_random, tables_losing_data
from signoff.apps.database.engines.values import Rows
from signoff.errors import Problem, Uncertain

_SEED_BITS = 52
# Recovery from a server crash resets these statistics, and may hand out an unfinished transaction's id again.
_SINCE_CRASH = "SELECT extract(epoch FROM stats_reset)::text FROM pg_stat_archiver"


class PostgresDatabase(Database):
    dialect = "postgres"

    def __init__(self, url: str, limits: Limits) -> None:
        self.limits = limits
        self._transaction = partial(transaction, url, limits)

    def schema(self) -> Schema:
        with self._transaction() as connection:
            return read_catalog(connection).schema

    def _read(self, statement: Statement) -> Rows:
        with self._transaction() as connection:
            check_functions(statement, read_catalog(connection))
            return fetch(connection, statement.text, self.limits, finish=False)[0]

    def _preview(self, statement: Statement) -> Preview:
        seed = secrets.randbits(_SEED_BITS)
        with self._transaction(writable=True) as connection:
            catalog = read_catalog(connection)
            trial = self._run(connection, statement, catalog, seed, previewing=True)
        return build_preview(trial, catalog.identity, seed)

    def _run(
        self, connection: Connection, statement: Statement, catalog: Catalog, seed: int, *, previewing: bool
    ) -> Trial:
        check_functions(statement, catalog)
        targets = [] if statement.changes_schema else find_targets(statement, catalog.schema)
        tables = [target.table for target in targets] + tables_losing_data(statement, catalog.schema)
        mentioned = check_reach(statement, tables, catalog)
        loose = hold_sequences(connection, mentioned, catalog) if previewing else []
        if picks_rows_at_random(statement):
            connection.execute(f"SELECT setseed({seed / 2**_SEED_BITS})")
        if statement.changes_schema:
            trial = change_schema(connection, statement, catalog, self.limits)
        else:
            trial = change_data(connection, self._transaction, statement, targets, catalog, self.limits)
        trial.remarks += [
            f"The preview may have used up numbers from {name}, which is busy or belongs to another user."
            for name in loose
        ]
        return trial

    def apply(self, sql: str, seal: Seal, key: str, remember: Callable[[Json], None]) -> Json:
        with self._transaction(writable=True) as connection:
            catalog = read_catalog(connection)
            require_same_database(seal, catalog.identity)
            trial = self._run(connection, self.classify(sql), catalog, seal["seed"], previewing=False)
            result = trial.result(seal)
            xid, epoch = connection.execute(f"SELECT pg_current_xact_id(), ({_SINCE_CRASH})").fetchall()[0]
            memo = {"xid": xid, "epoch": epoch, "rows_changed": trial.rows_changed}
            remember(memo)
            try:
                connection.execute("SET LOCAL synchronous_commit = on; COMMIT")
            except psycopg.Error:
                if not connection.broken:
                    raise
            else:
                return result
        if self.recover(seal, key, memo) is None:
            raise Problem("The connection was lost before the change was committed. Nothing was changed.")
        return result

    def recover(self, seal: Seal, key: str, memo: Json | None) -> Json | None:
        if not memo:
            return None  # the memo is stored before the commit is sent
        try:
            status = self._status(seal, memo)
        except Problem as problem:
            raise Uncertain(f"Whether the change was committed cannot be looked up. {problem}") from problem
        if status not in ("committed", "aborted"):
            raise Uncertain("PostgreSQL cannot tell whether the change was committed.")
        return {"rows_changed": memo["rows_changed"]} if status == "committed" else None

    def _status(self, seal: Seal, memo: Json) -> str | None:
        deadline = time.monotonic() + self.limits.seconds
        query = f"SELECT pg_xact_status({literal(memo['xid'])}::xid8), ({_SINCE_CRASH})"
        with self._transaction() as connection:
            require_same_database(seal, read_catalog(connection).identity)
            while True:
                status, epoch = connection.execute(query).fetchall()[0]
                if status != "in progress" or time.monotonic() > deadline:
                    return None if status == "committed" and epoch != memo["epoch"] else status
                time.sleep(0.05)  # the server has yet to notice that the old connection is gone
