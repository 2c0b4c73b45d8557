"""The runtime's rows: where it keeps them, and how they are stored."""

from datetime import datetime
from typing import Any
from uuid import UUID

import orjson
from langgraph_api.serde import json_dumpb
from langgraph_runtime_inmem import database

from signoff.patching import rely_on
from signoff.server.runtimes.agent_server import Row

GLOBAL_STORE = rely_on(database, "GLOBAL_STORE")
_IDS = ("run_id", "thread_id", "assistant_id", "cron_id")
_TIMES = ("created_at", "updated_at", "state_updated_at", "next_run_date", "end_time")


def in_memory(name: str) -> list[Row]:
    """Ask each time: the runtime sometimes replaces a list."""
    rows: list[Row] = GLOBAL_STORE[name]
    return rows


def dump(value: Any) -> bytes:
    stored: bytes = json_dumpb(value)
    return stored


def _typed(row: Row) -> Row:
    row |= {key: UUID(row[key]) for key in _IDS if row.get(key)}
    return row | {key: datetime.fromisoformat(row[key]) for key in _TIMES if row.get(key)}


def load(stored: bytes) -> list[Row]:
    value = orjson.loads(stored)
    return [_typed(row) for row in (value if isinstance(value, list) else [value])]
