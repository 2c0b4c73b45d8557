"""Threads for blocking work."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MOST_THREADS = 4096
"""A thread is made only when all others are busy. With few, calls that hang would hold up everyone's."""

_workers = ThreadPoolExecutor(MOST_THREADS, "work")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`work` sees the caller's context. Once begun, it goes on to its end even if the caller is cancelled."""
    call = partial(contextvars.copy_context().run, partial(work, *args, **kwargs))
    return await asyncio.get_running_loop().run_in_executor(_workers, call)
