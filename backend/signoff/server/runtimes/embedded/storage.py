"""The runtime's SQLite files: checkpoints, runs and the store."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple, DeltaChannelHistory
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import AsyncSqliteStore

from signoff.errors import Unavailable
from signoff.settings import get_settings

T = TypeVar("T")
CHECKPOINTS_FILE, STORE_FILE = "checkpoints.sqlite", "store.sqlite"

_TABLES = """
CREATE TABLE IF NOT EXISTS runs (
    run_id TEXT PRIMARY KEY, thread_id TEXT NOT NULL, status TEXT NOT NULL,
    restarts INTEGER NOT NULL DEFAULT 0, updated_at TEXT NOT NULL, run BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_thread ON runs (thread_id);
CREATE INDEX IF NOT EXISTS runs_unfinished ON runs (status) WHERE status = 'pending';
CREATE TABLE IF NOT EXISTS thread_states (
    thread_id TEXT PRIMARY KEY, status TEXT NOT NULL, thread BLOB NOT NULL,
    pruned INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS collections (name TEXT PRIMARY KEY, items BLOB NOT NULL);
"""


class Checkpoints(SqliteSaver):
    """The stock saver on one thread: one hop a call, where the async saver makes four or more."""

    def __init__(self, path: Path) -> None:
        connection = sqlite3.connect(path, check_same_thread=False, timeout=30)
        connection.executescript(
            "PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"
        )
        connection.executescript(_TABLES)
        super().__init__(connection)
        self.setup()
        self._thread = ThreadPoolExecutor(1, "checkpoints")

    def run(self, work: Callable[..., T], *args: Any, **kwargs: Any) -> "asyncio.Future[T]":
        """Calls take effect in the order made, whenever they are awaited."""

        def attempt() -> T:
            try:
                return work(*args, **kwargs)
            except sqlite3.OperationalError as error:
                self.conn.rollback()
                raise Unavailable(f"The conversation cannot be stored ({error}).") from error

        return asyncio.get_running_loop().run_in_executor(self._thread, attempt)

    def sql(self, *statements: tuple[str, Sequence[Any]]) -> "asyncio.Future[list[Any]]":
        """One transaction. Gives the rows of its last statement."""

        def execute() -> list[Any]:
            with self.lock, self.conn:
                return [self.conn.execute(*statement).fetchall() for statement in statements][-1]

        return self.run(execute)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self.run(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for item in await self.run(lambda: [*self.list(config, **options)]):
            yield item

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return await self.run(self.put, *args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        await self.run(self.put_writes, *args, **kwargs)

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await self.run(self.get_delta_channel_history, config=config, channels=channels)

    async def adelete_thread(self, thread_id: str) -> None:
        tables = ("checkpoints", "writes", "runs", "thread_states")
        await self.sql(*((f"DELETE FROM {table} WHERE thread_id = ?", [str(thread_id)]) for table in tables))

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        where, ids = "checkpoint_ns, checkpoint_id", [target_thread_id, source_thread_id]
        metadata = "CAST(json_set(CAST(metadata AS TEXT), '$.thread_id', ?1) AS BLOB)"
        columns = {
            "checkpoints": f"{where}, parent_checkpoint_id, type, checkpoint, {metadata}",
            "writes": f"{where}, task_id, task_path, idx, channel, type, value",
        }
        copy = "INSERT INTO {0} SELECT ?1, {1} FROM {0} WHERE thread_id = ?2"
        await self.sql(*((copy.format(*table), ids) for table in columns.items()))

    async def adelete_for_runs(self, run_ids: Iterable[str]) -> None:
        """Only a run that is rolled back gives up its checkpoints: a finished one's hold the conversation."""
        for run_id in run_ids:
            thread = "thread_id = (SELECT thread_id FROM runs WHERE run_id = ?1 AND status = 'pending')"
            by_others = "json_extract(CAST(metadata AS TEXT), '$.run_id') IS NOT ?1"
            kept = f"SELECT coalesce(max(checkpoint_id), '') FROM checkpoints WHERE {thread} AND {by_others}"
            trailing = f"WHERE {thread} AND checkpoint_id > ({kept})"
            await self.sql(
                (f"DELETE FROM writes {trailing}", [run_id]),
                (f"DELETE FROM checkpoints {trailing}", [run_id]),
                ("DELETE FROM runs WHERE run_id = ?", [run_id]),
            )


def _private_file(name: str) -> Path:
    path = get_settings().private_home() / name
    path.touch(mode=0o600)
    return path


@cache
def checkpointer() -> Checkpoints:
    return Checkpoints(_private_file(CHECKPOINTS_FILE))


@asynccontextmanager
async def store() -> AsyncIterator[AsyncSqliteStore]:
    async with AsyncSqliteStore.from_conn_string(str(_private_file(STORE_FILE))) as opened:
        await opened.setup()
        yield opened
