"""What one turn of `map` holds."""

from typing import Any

from signoff.workflow import TurnState


class State(TurnState):
    offer: dict[str, Any]
    viewport: dict[str, Any]
    options: dict[str, Any]
