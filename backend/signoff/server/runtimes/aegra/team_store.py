"""Teams' stores on Aegra, which keeps what the SDK writes under the caller's identity."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from aegra_api.api import store as store_routes
from aegra_api.core.database import DatabaseManager, db_manager
from langgraph.store.base import Item
from sqlalchemy import text

from signoff.patching import replace, wrap
from signoff.server.store.migration import Migration
from signoff.server.store.teams import Labels, Namespace, TeamStore, bind_stores_to_runs


class _Identities(Labels):
    def of(self, team: str) -> Namespace:
        return ("users", f"team:{team}")

    def is_on(self, namespace: Namespace) -> bool:
        return ".".join(namespace).startswith("users.team:")


class _InPostgres(Migration):
    async def move(self, item: Item, namespace: Namespace, key: str) -> None:
        change = text("UPDATE store SET prefix = :to, key = :new WHERE prefix = :at AND key = :old")
        places = {"to": ".".join(namespace), "new": key, "at": ".".join(item.namespace), "old": item.key}
        async with db_manager.engine.begin() as db:
            await db.execute(change, places)

    async def last_runs(self) -> Mapping[str, datetime]:
        idle = "NOT bool_or(status IN ('pending', 'running'))"
        query = text(f"SELECT thread_id, max(updated_at) FROM runs GROUP BY thread_id HAVING {idle}")
        async with db_manager.engine.connect() as db:
            return dict((await db.execute(query)).all())


_LABELS = _Identities()


def _as_written(namespace: list[str], *_: Any, **__: Any) -> list[str]:
    return namespace


def adapt() -> None:
    wrap(DatabaseManager, "get_store", lambda stock, manager: TeamStore(stock(manager), _LABELS))
    replace(store_routes, "apply_namespace_scoping", _as_written)
    bind_stores_to_runs(_LABELS)


async def migrate() -> None:
    await _InPostgres(db_manager.get_store().whole, _LABELS).run()
