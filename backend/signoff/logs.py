"""Logs as JSON lines on standard error, each with its trace id and without secrets."""

import logging
import sys
from collections.abc import MutableMapping
from typing import Any

import structlog
from langchain_core.runnables.config import var_child_runnable_config

from signoff.redaction import redact
from signoff.turn import TRACE_KEY

# These warn of every refused request, and of choices that the embedded server makes on purpose.
_CHATTY = (
    "langgraph_api.server",
    "langgraph_api._checkpointer",
    "langgraph_api.timing",
    "langgraph_runtime_inmem.queue",
)


def _add_trace(_: Any, __: str, event: MutableMapping[str, Any]) -> Any:
    if trace_id := (var_child_runnable_config.get() or {}).get("configurable", {}).get(TRACE_KEY):
        event.setdefault("trace_id", trace_id)
    return redact(dict(event))


def configure_logs(level: str) -> None:
    steps: list[Any] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        _add_trace,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*steps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        # The default class sends every async log call to a thread, even one that is then dropped.
        wrapper_class=structlog.make_filtering_bound_logger(level.lower()),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    rendering: list[Any] = [formatter.remove_processors_meta, structlog.processors.JSONRenderer(default=str)]
    handler.setFormatter(formatter(processors=rendering, foreign_pre_chain=steps))
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    if level.upper() == "WARNING":
        for name in _CHATTY:
            logging.getLogger(name).setLevel(logging.ERROR)
