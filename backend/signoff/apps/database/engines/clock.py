"""Tells whether a stored value is a reading of the clock that was taken while its statement ran."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

_MOMENT = re.compile(
    r"(?:(\d{4}-\d\d-\d\d)|(?=\d\d:))[T ]?(?:(\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?)?(Z|[-+][\d:]+)?"
)
_EPOCH_SCALE = 1e6  # Unix seconds and Julian days are larger; a year or an hour is not


@dataclass(frozen=True)
class Reading:
    """The values of one closed expression, just before a statement and just after it."""

    expression: str
    first: object
    last: object

    @cached_property
    def _moments(self) -> tuple[datetime, datetime] | None:
        with suppress(ValueError):
            if _MOMENT.fullmatch(str(self.first)):
                return datetime.fromisoformat(str(self.first)), datetime.fromisoformat(str(self.last))
        return None

    def matches(self, value: object) -> bool:
        """A column's type may have rounded the reading, or have cut off its date, time or zone."""
        if value is None or isinstance(value, bool | bytes):
            return False
        text = str(value)
        if text in (str(self.first), str(self.last)):
            return True
        with suppress(ValueError, TypeError):
            if self._moments:
                return self._matches_moment(text, *self._moments)
            first, last, number = float(str(self.first)), float(str(self.last)), float(text)
            slack = 1 if number.is_integer() else 0.005 if first > 1e9 else 0
            return first > _EPOCH_SCALE and (first <= number <= last or first - slack < number < last + slack)
        return False

    def _matches_moment(self, text: str, first: datetime, last: datetime) -> bool:
        if not (found := _MOMENT.fullmatch(text)):
            return False
        day, time, fraction, zone = found.groups()
        if not time:
            return day in (str(first.date()), str(last.date()))
        moment = datetime.fromisoformat(text if day else f"{first.date()} {text}")
        if not (zone and first.tzinfo):
            moment, first, last = (each.replace(tzinfo=None) for each in (moment, first, last))
        rounded = "." in str(self.first) + str(self.last)
        slack = timedelta(seconds=10.0 ** -len(fraction or "") / 2 if rounded else 0)
        return first - slack <= moment <= last + slack
