"""Finds the time range in a request, in English or Chinese."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from dateutil.relativedelta import relativedelta  # type: ignore[import-untyped]

from signoff.apps.database.report.vocabulary import COMPARISON
from signoff.errors import Problem

Period = tuple[date | None, date | None]
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_HAN_DIGITS = "一二三四五六七八九"
_UNITS = {
    "天": "day",
    "日": "day",
    "周": "week",
    "星期": "week",
    "月": "month",
    "季度": "quarter",
    "年": "year",
}
_UNIT = "day|week|month|quarter|year"
_HAN_NUMBER = r"\d{1,4}|[一二两三四五六七八九十]{1,3}"
_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we)\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_CALENDAR = [
    rf"(?P<year>{_YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?:(?P=mark)(?P<day>\d\d?))?",
    rf"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>{_YEAR})",
    rf"(?:(?P<year>{_YEAR}) ?年的? ?)?(?P<month>{_HAN_NUMBER}) ?月份?(?: ?(?P<day>{_HAN_NUMBER}) ?[日号])?",
    rf"(?:(?P<year>{_YEAR}) ?年的? ?)?第?(?P<quarter>[1-4一二三四])季度",
    rf"(?:(?P<year>{_YEAR}) ?年)?(?P<half>[上下])半年",
    rf"(?P<year>{_YEAR})[- 年]?q(?P<quarter>[1-4])",
    rf"(?:q(?P<quarter>[1-4])|h(?P<half>[12]))(?:(?: of)? (?P<year>{_YEAR}))?",
    rf"(?P<quarter>first|second|third|fourth) quarter(?:(?: of)? (?P<year>{_YEAR}))?",
    rf"(?P<half>first|second) half(?: of)? (?P<year>{_YEAR})",
    rf"{_DAY}(?: of)? (?P<month>{_MONTH})(?:,? (?P<year>{_YEAR}))?",
    rf"(?P<month>{_MONTH})(?: {_DAY})?(?:(?:,| of)? (?P<year>{_YEAR}))?",
    rf"(?P<year>{_YEAR})(?: ?年度?)?",
]
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "上": 1, "下": 2}
_PARTS = {"month": 1, "quarter": 3, "half": 6}  # in months
_ALL_TIME = re.compile(
    r"\b(?:all[- ]time|all (?:dates|years|history|data)|any time|ever)\b"
    r"|(?:全部|所有|不限)(?:时间|日期|数据)|历史以来"
)
_TO = re.compile(r"\s*(?:to|through|thru|until|till|[-–—~～]|\.\.|到|至)\s*")
_OPENING = re.compile(r"(?:\b(since|from|after|before|until|till|up to|through)|(从|自|截至|截止到?))\s*$")
_CLOSING = re.compile(r"\s*(以来|至今|起|[之以]后|[之以]前|onwards?|to (?:date|now))")


class _Span(NamedTuple):
    start: int
    end: int
    days: Callable[[int], tuple[date, date]]  # given the year to assume, if it names none
    year: int | None


def read_number(text: str) -> int:
    if text.isdigit():
        return int(text)
    if text in _NUMBERS or text in _ORDINALS:
        return _ORDINALS.get(text) or _NUMBERS.index(text) + 1
    if text[:3] in MONTHS:
        return MONTHS.index(text[:3]) + 1
    tens, ten, ones = text.replace("两", "二").rpartition("十")
    return 10 * bool(ten) * (_HAN_DIGITS.find(tens) + 1) + bool(ones) * (_HAN_DIGITS.find(ones) + 1)


def _step(unit: str, count: int) -> relativedelta:
    months = {"month": 1, "quarter": 3, "year": 12}.get(unit, 0)
    return relativedelta(months=months * count, days={"day": 1, "week": 7}.get(unit, 0) * count)


def _whole(unit: str, back: int, today: date) -> tuple[date, date]:
    first = {
        "day": today,
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "quarter": date(today.year, (today.month - 1) // 3 * 3 + 1, 1),
        "year": date(today.year, 1, 1),
    }[unit] - _step(unit, back)
    return first, first + _step(unit, 1) - timedelta(1)


def _relative(found: dict[str, str], today: date) -> tuple[date, date]:
    """Last month is the calendar month before this one; the last 3 months end today."""
    unit = _UNITS.get(found["unit"], found["unit"])
    if "which" in found:
        return _whole(unit, int(found["which"] in ("last", "previous", "上", "昨", "yester")), today)
    count = found.get("count", "1")
    step = _step("month", 6) if count == "半" else _step(unit, read_number(count))
    return today - step + timedelta(1), today


_RELATIVE = [
    rf"(?:last|past|previous) (?P<count>\d{{1,4}}|{'|'.join(_NUMBERS)}) (?P<unit>{_UNIT})s?",
    rf"past (?P<unit>{_UNIT})",
    rf"(?P<which>this|current|last|previous) (?P<unit>{_UNIT})",
    r"(?P<which>to|yester)(?P<unit>day)",
    rf"(?:最近|过去|近) ?(?P<count>{_HAN_NUMBER}|半) ?个?(?P<unit>{'|'.join(_UNITS)})",
    r"(?P<which>[本这上今昨])一?个?(?P<unit>天|周|星期|月|季度)",
]


def _calendar_days(found: dict[str, str], assumed_year: int) -> tuple[date, date]:
    number = {name: read_number(text) for name, text in found.items() if name != "mark"}
    year = number.get("year", assumed_year)
    if "one" in number:
        number["month"], number["day"] = sorted((number["one"], number["other"]))
        if number["day"] <= 12 and number["day"] != number["month"]:
            raise Problem("That date could be day/month or month/day. Write it as YYYY-MM-DD.")
    if "day" in number:
        return (day := date(year, number["month"], number["day"])), day
    length, place = next(((n, number[part]) for part, n in _PARTS.items() if part in number), (12, 1))
    last = length * place
    return date(year, last - length + 1, 1), date(year, last, calendar.monthrange(year, last)[1])


def _spans(text: str, today: date) -> list[_Span]:
    spans = []
    for pattern in (*_RELATIVE, *_CALENDAR):
        for match in re.finditer(rf"(?<![a-z\d_])(?:{pattern})(?![a-z\d_])", text):
            found = {name: value for name, value in match.groupdict().items() if value}

            def days(year: int, found: dict[str, str] = found) -> tuple[date, date]:
                return _relative(found, today) if "unit" in found else _calendar_days(found, year)

            spans.append(_Span(match.start(), match.end(), days, int(found.get("year", 0)) or None))
            text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
    return sorted(spans, key=lambda span: span.start)


def find_period(request: str, today: date) -> tuple[Period | None, str]:
    """The range, or None if the request gives no single one; and the rest of the request."""
    text = " ".join(request.split())
    for name, back in (("今年", 0), ("本年", 0), ("去年", 1), ("前年", 2)):
        text = text.replace(name, f" {today.year - back}年")
    text = re.sub(r"(?i)\b(?:ytd|year[- ]to[- ]date)\b", f"{today.year}-01-01 to {today}", text)
    lowered = "".join(letter.lower()[0] for letter in text)
    if everything := _ALL_TIME.search(lowered):
        return (None, None), f"{text[: everything.start()]} {text[everything.end() :]}"
    # In "cost over 2000" the number is no year.
    spans = _spans(COMPARISON.sub(lambda found: "\0" * len(found[0]), lowered), today)
    if not spans:
        return None, text
    start, end = spans[0].start, spans[-1].end
    try:
        if len(spans) > 1:
            between = lowered[spans[0].end : spans[1].start]
            ranged = _TO.fullmatch(between) or (between == " and " and lowered[:start].endswith("between "))
            if len(spans) > 2 or not ranged:
                return None, " ".join([text[:start], *_gaps(text, spans), text[end:]])
            return _range(spans[0], spans[1], today), f"{text[:start]} {text[end:]}"
        first, last = spans[0].days(today.year)
        if first > today:
            first, last = spans[0].days(today.year - 1)
    except (ValueError, OverflowError) as error:
        raise Problem(f'"{text[start:end]}" is not a date that exists.') from error
    opening, closing = _OPENING.search(lowered[:start]), _CLOSING.match(lowered, end)
    word = closing[1] if closing else (opening[1] or opening[2]) if opening else ""
    rest = f"{text[: opening.start() if opening else start]} {text[closing.end() if closing else end :]}"
    return _open_ended(word, first, last), rest


def _gaps(text: str, spans: list[_Span]) -> list[str]:
    return [text[one.end : other.start] for one, other in pairwise(spans)]


def _range(one: _Span, other: _Span, today: date) -> Period:
    """In "November to February 2024", each end takes its year from the other."""
    year = one.year or other.year or today.year
    first, last = one.days(year)[0], other.days(year)[1]
    if first > today and not (one.year or other.year):
        year -= 1
        first, last = one.days(year)[0], other.days(year)[1]
    if first > last:
        first, last = (first, other.days(year + 1)[1]) if one.year else (one.days(year - 1)[0], last)
    if first > last:
        raise Problem(f"The time range ends ({last}) before it starts ({first}).")
    return first, last


def _open_ended(word: str, first: date, last: date) -> Period:
    if word in ("after", "之后", "以后"):
        return last + timedelta(1), None
    if word in ("before", "之前", "以前"):
        return None, first - timedelta(1)
    if word in ("until", "till", "up to", "through") or word.startswith("截"):
        return None, last
    # "Invoices from 2023" means that year; "from 2023-05-01" means onwards.
    return (first, last) if not word or (word == "from" and first != last) else (first, None)
