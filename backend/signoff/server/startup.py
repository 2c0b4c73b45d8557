"""What must be in place before the first request, on any runtime."""

from collections.abc import Coroutine
from typing import Any

from signoff.ledger.engine import engine
from signoff.server.project import graph_ids
from signoff.server.tokens import owner_token
from signoff.version import build_version


def prepare() -> None:
    """Does the blocking first uses now, so that none falls on the event loop."""
    engine()
    owner_token()
    graph_ids()
    build_version()


def background_jobs() -> list[Coroutine[Any, Any, None]]:
    return []
