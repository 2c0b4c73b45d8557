"""Passing news from the ledger to an outside service."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import structlog
from sqlalchemy import Connection

from signoff.blocking import in_thread
from signoff.errors import SignoffError
from signoff.ledger import exclusive, read, reading

Item = TypeVar("Item")
INTERVAL_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Forwarder(Generic[Item]):
    """One instance sends at a time. What it could not send stays in the ledger, and is tried again."""

    name: str
    unsent: Callable[[Connection], list[Item]]
    send: Callable[[list[Item]], None]  # marks what it has sent, and raises if it could not

    async def run(self) -> None:
        wait = 0.0
        while True:
            await asyncio.sleep(wait)
            try:
                while await read(self.unsent):
                    await in_thread(self._send_alone)
                wait = INTERVAL_SECONDS
            except Exception as error:
                wait = min(max(2 * wait, 1), LONGEST_WAIT_SECONDS)
                # Another error's text may hold the URL, which is a secret.
                cause = error.message if isinstance(error, SignoffError) else type(error).__name__
                log.warning(f"{self.name} not sent", cause=cause, retry_seconds=wait)

    def _send_alone(self) -> None:
        with exclusive(self.name):
            with reading() as db:
                items = self.unsent(db)
            if items:
                self.send(items)
