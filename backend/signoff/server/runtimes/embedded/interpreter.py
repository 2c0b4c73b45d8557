"""The interpreter's settings for a long-running server."""

import gc
import sys


def adapt() -> None:
    # By default, a request waits 5 ms for the interpreter at each of its steps while a tool computes.
    sys.setswitchinterval(0.0003)


def settle_heap() -> None:
    """What is loaded by now stays, so the collector need not look at it again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
