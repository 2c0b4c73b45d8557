"""Database values as JSON, with nothing lost on the way to a browser."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

Value = str | int | float | bool | None
Row = tuple[object, ...]

_LARGEST_EXACT = 2**53 - 1  # JavaScript rounds integers above this


class RawText(bytes):
    """Text that SQLite holds although it is not UTF-8."""

    def __repr__(self) -> str:
        return f"RawText({bytes(self)!r})"


@dataclass(frozen=True)
class Rows:
    columns: list[str] = field(default_factory=list)
    rows: list[list[Value]] = field(default_factory=list)
    truncated: bool = False

    def as_result(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": self.rows, "truncated": self.truncated}


def to_json(value: object) -> Value:
    """A number that JSON would round becomes a string; a blob becomes `\\x` and its hex digits."""
    match value:
        case None | str() | bool():
            return value
        case int():
            return value if abs(value) <= _LARGEST_EXACT else str(value)
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            if (
                not value.is_finite()
                or value.copy_abs() > _LARGEST_EXACT
                or Decimal(repr(float(value))) != value
            ):
                return format(value, "f")
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case RawText():
            return value.decode(errors="backslashreplace")
        case bytes():
            return "\\x" + value.hex()
    return str(value)


def take(source: Iterable[Sequence[object]], max_rows: int, max_size: int) -> tuple[list[list[Value]], bool]:
    """The rows that fit both caps, and whether there were more."""
    rows: list[list[Value]] = []
    size = 0
    for raw in source:
        if sum(len(value) for value in raw if isinstance(value, str | bytes)) > max_size:
            return rows, True
        row = [to_json(value) for value in raw]
        size += sum(len(value.encode()) + 3 if isinstance(value, str) else 8 for value in row)
        if len(rows) == max_rows or size > max_size:
            return rows, True
        rows.append(row)
    return rows, False
