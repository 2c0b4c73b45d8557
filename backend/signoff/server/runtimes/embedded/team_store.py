"""Teams' stores on the Agent Server: embedded, under `langgraph dev`, and in LangGraph's image."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from langgraph.store.base import Item
from langgraph.store.sqlite import AsyncSqliteStore
from langgraph_api import store as runtime_store
from langgraph_api.middleware import ensure_store

from signoff.patching import replace, wrap
from signoff.server.runtimes.embedded.storage import checkpointer
from signoff.server.store.migration import Migration
from signoff.server.store.teams import Labels, Namespace, TeamStore, bind_stores_to_runs

_LABELS = Labels()


class _InSqlite(Migration):
    store: AsyncSqliteStore

    async def move(self, item: Item, namespace: Namespace, key: str) -> None:
        places = [".".join(namespace), key, ".".join(item.namespace), item.key]
        async with self.store.lock:
            await self.store.conn.execute(
                "UPDATE store SET prefix = ?, key = ? WHERE prefix = ? AND key = ?", places
            )
            await self.store.conn.commit()

    async def last_runs(self) -> Mapping[str, datetime]:
        idle = "NOT max(status = 'pending')"
        query = f"SELECT thread_id, max(updated_at) FROM runs GROUP BY thread_id HAVING {idle}"
        return {thread: datetime.fromisoformat(at) for thread, at in await checkpointer().sql((query, []))}


class _InMemory(Migration):
    async def move(self, item: Item, namespace: Namespace, key: str) -> None:
        await super().move(item, namespace, key)
        moved: Any = await self.store.aget(namespace, key)  # the very item that the store keeps
        moved.created_at, moved.updated_at = item.created_at, item.updated_at


async def _team_store(stock: Any) -> TeamStore:
    return TeamStore(await stock(), _LABELS)


def adapt() -> None:
    wrap(runtime_store, "get_store", _team_store)
    replace(ensure_store, "api_get_store", runtime_store.get_store)
    bind_stores_to_runs(_LABELS)


async def migrate() -> None:
    whole = (await runtime_store.get_store()).whole
    in_memory = type(whole).__module__.startswith("langgraph_runtime_inmem.")
    kind = _InSqlite if isinstance(whole, AsyncSqliteStore) else _InMemory if in_memory else Migration
    await kind(whole, _LABELS).run()
