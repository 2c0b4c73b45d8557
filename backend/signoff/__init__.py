"""Multi-agent workflows on LangGraph that act only after a person signs off.

The names here are the API for graphs of your own. Each is imported on first use, so the CLI starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signoff.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # `from signoff import ledger` asks here first, and must go on to find the submodule.
    from importlib.util import find_spec

    if name != "__all__" and (name.startswith("_") or find_spec(f"{__name__}.{name}")):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("signoff.api"), name)
