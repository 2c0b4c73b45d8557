"""Work that the runtime does on every run, and that this server has no use for."""

import asyncio
import gc
import sys
from collections.abc import Callable
from typing import Any

from langgraph_api import stream
from langgraph_api.metrics_otlp import OTelMetricsReporter
from langgraph_api.serde import json_dumpb
from langgraph_runtime_inmem.ops import Runs

from signoff.patching import replace


def _copied(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if type(value) is list else value


def _merged(*parts: dict[str, Any] | None) -> dict[str, Any]:
    # Sixteen times a cycle, the stock method deep-copies values that nothing changes.
    return {key: _copied(item) for part in parts if part for key, item in part.items()}


async def _encode_in_place(_: object, work: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    # Encoding holds the interpreter either way, so a thread only adds two hand-overs to each event.
    if work is json_dumpb:
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)


def adapt() -> None:
    replace(Runs, "_merge_jsonb", _merged)
    replace(stream, "run_in_executor", _encode_in_place)
    replace(OTelMetricsReporter, "initialize", lambda _: None)  # `/metrics` serves ours
    # By default, a request waits 5 ms for the interpreter at each of its steps while a tool computes.
    sys.setswitchinterval(0.0003)


def settle_heap() -> None:
    """What is loaded by now stays, so the collector need not look at it again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
