"""Hooking into Aegra's functions."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any


def around(stock: Callable[..., Any], wrapper: Callable[..., Any]) -> None:
    """Calls of `stock` now go to `wrapper(stock, ...)`, from every Aegra module that has imported it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("aegra_api.") and vars(module).get(stock.__name__) is stock:
            setattr(module, stock.__name__, partial(wrapper, stock))
