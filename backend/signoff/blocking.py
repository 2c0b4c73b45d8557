"""Threads for blocking work."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_SECONDS = 0.003

# Apart from the ledger's threads, so that slow tools never hold up a decision.
_workers = ThreadPoolExecutor(48, "work")


def hand_over(threads: ThreadPoolExecutor, work: Callable[[], T]) -> "asyncio.Future[T]":
    """Start `work` on a thread, and stand still for a moment in case it is quick.

    A database call gives up the interpreter dozens of times. Were the event loop to take it each time,
    the two would spend more CPU on trading it than on their work.
    """
    started = threads.submit(work)
    with suppress(TimeoutError):
        if started.exception(PATIENCE_SECONDS) is None:
            finished: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            finished.set_result(started.result())
            return finished
    return asyncio.wrap_future(started)


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`work` sees the caller's context, and goes on to its end even if the caller is cancelled."""
    return await hand_over(_workers, partial(contextvars.copy_context().run, partial(work, *args, **kwargs)))
