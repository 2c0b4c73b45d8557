"""Expires questions, and sees every recorded decision through when its own run did not.

Several instances may do this at once: each step is claimed in the ledger first.
"""

import asyncio
import time
from dataclasses import dataclass

import httpx
import structlog
from sqlalchemy import Connection
from starlette.types import ASGIApp

from signoff.approvals.actions import carry_out
from signoff.blocking import in_thread
from signoff.ledger import read, requests, threads, turns, write
from signoff.ledger.requests import Request
from signoff.server.tokens import system_token

INTERVAL_SECONDS = 0.5
RETRY_SECONDS = 3.0
MOST_NUDGES = 2
log = structlog.get_logger(__name__)


def _claim_due(db: Connection) -> list[Request]:
    requests.expire(db)
    return [requests.change(db, request, due_at=time.time() + RETRY_SECONDS) for request in requests.due(db)]


def _amend(db: Connection, /, request: Request, **values: object) -> None:
    current = requests.get(db, request.team, request.request_id)
    if current.due_at is not None:
        requests.change(db, current, **values)


def _thread_still_waits(db: Connection, request: Request) -> bool:
    thread = threads.find(db, request.thread_id or "")
    if thread is None or thread.deleted or thread.trace_id is None:
        return False
    latest = turns.get(db, thread.trace_id)
    return latest.origin == request.origin and latest.finished_at is None


@dataclass
class Keeper:
    app: ASGIApp

    async def run(self) -> None:
        transport = httpx.ASGITransport(self.app)
        api = httpx.AsyncClient(transport=transport, base_url="http://localhost")
        async with api, asyncio.TaskGroup() as finishing:
            while True:
                await asyncio.sleep(INTERVAL_SECONDS)
                for same_thread in await self._due_by_thread():
                    finishing.create_task(self._see_through(api, same_thread))

    async def _due_by_thread(self) -> list[list[Request]]:
        grouped: dict[str | None, list[Request]] = {}
        try:
            if await read(lambda db: requests.overdue(db, 1) or requests.due(db, 1)):
                for request in await write(_claim_due):
                    grouped.setdefault(request.thread_id, []).append(request)
        except Exception:
            log.exception("the keeper cannot use the ledger")
        return list(grouped.values())

    async def _see_through(self, api: httpx.AsyncClient, due: list[Request]) -> None:
        try:
            if due[0].nudges < MOST_NUDGES and await read(_thread_still_waits, due[0]):
                await self._nudge(api, due)
                return
            # No run will come to these. What was signed is carried out all the same.
            for request in due:
                await write(_amend, await in_thread(carry_out, request.team, request.request_id), due_at=None)
        except Exception:
            log.exception("a decision is still to be carried out", trace_id=due[0].trace_id)

    async def _nudge(self, api: httpx.AsyncClient, due: list[Request]) -> None:
        """Start a run, so that the graph reads the decisions from the ledger."""
        first = due[0]
        url, headers = f"/threads/{first.thread_id}", {"x-api-key": system_token(first.team)}
        thread = (await api.get(url, headers=headers)).json()
        if thread.get("status") == "busy":
            return
        for request in due:
            await write(_amend, request, nudges=request.nudges + 1)
        resume = {request.request_id: request.status for request in due}
        run = {"assistant_id": first.graph_id, "command": {"resume": resume}, "durability": "sync"}
        (await api.post(f"{url}/runs", json=run, headers=headers)).raise_for_status()
