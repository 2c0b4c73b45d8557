"""One status for a turn that had several parts."""

from collections.abc import Iterable

_GRAVEST_FIRST = ("unknown", "failed", "expired", "rejected", "refused")


def overall_status(statuses: Iterable[str]) -> str:
    """`done` only if every part is done; else the status that most needs a person's attention."""
    found = set(statuses)
    return next((status for status in _GRAVEST_FIRST if status in found), "done")
