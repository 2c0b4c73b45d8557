"""The authority on who asked, who signed and what happened.

Functions here block and take a connection first. Run one with `await write(function, ...)` or
`await read(function, ...)`, or, off the event loop, inside `with transaction() as db`.
"""

from signoff.ledger.calls import look_up, read, write
from signoff.ledger.engine import exclusive, reading, transaction

__all__ = ["exclusive", "look_up", "read", "reading", "transaction", "write"]
