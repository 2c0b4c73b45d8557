"""The LangGraph store, of which each team sees its own part alone, from graphs and from the SDK alike."""

import sys

from fastapi import FastAPI
from starlette.middleware import Middleware

from signoff.server.store.teams import CallersTeam


def _on_agent_server() -> bool:
    """Aegra is adapted by its own package."""
    return "langgraph_api" in sys.modules and "aegra_api.main" not in sys.modules


def keep_teams_apart(app: FastAPI) -> None:
    """Call this before the runtime starts its workers."""
    app.user_middleware.append(Middleware(CallersTeam))  # innermost, so the guard has named the caller
    if _on_agent_server():
        from signoff.server.runtimes.embedded import team_store

        team_store.adapt()


async def label_old_items() -> None:
    if _on_agent_server():
        from signoff.server.runtimes.embedded import team_store

        await team_store.migrate()
