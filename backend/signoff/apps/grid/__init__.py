"""A power network: reading it, solving it, and planning and checking switching orders on it.

The names are listed in `api`, which loads on first use because it imports NumPy, SciPy and the solver.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from signoff.apps.grid.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module("signoff.apps.grid.api"), name)
