"""Live start and end events of a piece of work, for the UI."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from signoff.errors import Problem
from signoff.ledger.engine import dump_json
from signoff.redaction import redact
from signoff.turn import emit


def brief(value: Any, length: int) -> str:
    text = value if isinstance(value, str) else dump_json(value)
    return text if len(text) <= length else f"{text[:length]}…"


@contextmanager
def reported(name: str, args: Any) -> Iterator[dict[str, Any]]:
    """Yields the end event, for the caller to add a `summary` to."""
    call = {"id": uuid.uuid4().hex, "name": name}
    started = time.perf_counter()
    emit("tool", phase="start", args=redact(args), **call)
    end: dict[str, Any] = {"phase": "end"}
    try:
        yield end
    except Problem as problem:
        end = {"phase": "error", "code": problem.code, "summary": problem.message}
        raise
    finally:
        emit("tool", ms=round((time.perf_counter() - started) * 1000), **redact(end), **call)
