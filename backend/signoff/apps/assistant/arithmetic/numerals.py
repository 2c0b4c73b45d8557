"""Numbers in words to digits. Words that make no one number are left, and so stay unreadable."""

import re
from decimal import Decimal

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_SMALL = {word: value for value, word in enumerate(_SMALL_WORDS.split())}
_TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), 2)}
_SCALES = {"thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
ORDINALS = {word: value for value, word in enumerate(_ORDINAL_WORDS.split(), 1)}
ORDINALS |= {"hundredth": 100, "thousandth": 1000}

_WORD = "|".join([*_SMALL, *_TENS, *_SCALES, "hundred", "dozen"])
_PIECE = rf"(?:(?:{_WORD})\b|\d{{1,15}}(?:\.\d{{1,9}})?(?= ?(?:{'|'.join(_SCALES)}|hundred|dozen)\b))"
_JOINT = r"(?: ?|(?<=ty)-|(?:(?<=hundred)|(?<=thousand)|(?<=illion)) and )"
_RUN = re.compile(rf"(?<![\w.])(?:a )?{_PIECE}(?:{_JOINT}{_PIECE})*")
_DIGIT_WORD = "|".join(list(_SMALL)[:10])
_DECIMALS = re.compile(rf"\bpoint((?: (?:{_DIGIT_WORD}|oh|\d+)\b)+)")


def _plain(value: Decimal) -> str:
    return format(value.normalize(), "f")


def _english_value(run: str) -> Decimal | None:
    total, group, last_scale = Decimal(0), Decimal(0), 10**15
    room = Decimal("Infinity")  # the next word must be worth less: "twenty five", never "five twenty"
    words = re.findall(r"[\d.]+|[a-z]+", run)
    if words[0] == "a" and words[1] not in (*_SCALES, "hundred", "dozen"):
        words = words[1:]
    for at, word in enumerate(word for word in words if word != "and"):
        count = group if at else Decimal(1)
        if word in _SCALES:
            if not count or count * _SCALES[word] >= last_scale or (word == "k" and not at):
                return None
            last_scale = _SCALES[word]
            total, group, room = total + count * last_scale, Decimal(0), Decimal("Infinity")
        elif word in ("hundred", "dozen"):
            if not 0 < count < 100:
                return None
            group, room = (count * 100, Decimal(100)) if word == "hundred" else (count * 12, Decimal(0))
        else:
            value = Decimal(1 if word == "a" else (_SMALL | _TENS).get(word, word))
            if value >= room or (at and not value):
                return None
            group, room = group + value, Decimal(10 if word in _TENS else 0)
    return total + group if group < last_scale else None


def _english_digits(found: re.Match[str]) -> str:
    # In "two hundred and three hundred", the "and" parts two numbers.
    run = found[0]
    if (value := _english_value(run)) is not None:
        return _plain(value)
    for joint in re.finditer(" and ", run):
        values = _english_value(run[: joint.start()]), _english_value(run[joint.end() :])
        if values[0] is not None and values[1] is not None:
            return f"{_plain(values[0])} and {_plain(values[1])}"
    return run


def from_english(text: str) -> str:
    def decimals(found: re.Match[str]) -> str:
        return "point" + "".join(str((_SMALL | {"oh": 0}).get(word, word)) for word in found[1].split())

    def ordinal(found: re.Match[str]) -> str:
        return f"{_TENS[found[1]] + ORDINALS[found[2]]}th"

    text = re.sub(rf"\b({'|'.join(_TENS)})[ -]({'|'.join(list(ORDINALS)[:9])})\b", ordinal, text)
    text = re.sub(r" and a half(?= (?:dozen|hundred|thousand|[a-z]+illion))", " point five", text)
    # Twice, as "two point five million" has its scale after the decimals.
    text = _DECIMALS.sub(decimals, text)
    text = re.sub(rf"(point\d+) (?={'|'.join(_SCALES)}|hundred|dozen)", r"\1_", text)
    text = _RUN.sub(_english_digits, text)
    text = re.sub(r"(?:\b(\d+) )?\bpoint(\d+)", lambda found: f"{found[1] or 0}.{found[2]}", text)
    return _RUN.sub(_english_digits, re.sub(r"(?<=\d)_(?=[a-z])", " ", text))


_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_HAN_RUN = re.compile(
    r"(?:[零〇一二两三四五六七八九十百千万亿]|(?<![\d.])\d{1,15}(?:\.\d{1,9})?(?![\d.])|点"
    r"(?=[零一二三四五六七八九]))+"
)


def _han_value(run: str, after_unit: int = 1) -> Decimal:
    """`after_unit` is the unit before `run`: a lone digit after it counts tenths of it, as in 一万五."""
    for unit, scale in reversed(_HAN_UNITS.items()):
        high, found, low = run.rpartition(unit)
        if found:
            rest = _han_value(low, scale) if low else Decimal(0)
            if rest >= scale:
                raise ValueError(run)
            return (_han_value(high) if high.strip("零") else 1) * scale + rest
    digits = "".join(str(_HAN_DIGITS.get(digit, digit)) for digit in run.replace("点", "."))
    if not run.isascii() and len(digits.partition(".")[0].lstrip("0")) > 1:
        raise ValueError(run)  # 三四 means "three or four"
    return Decimal(digits) * (after_unit // 10 if len(run) == 1 and after_unit > 10 else 1)


def from_chinese(text: str) -> str:
    def digits(found: re.Match[str]) -> str:
        try:
            return found[0] if found[0].isascii() else _plain(_han_value(found[0]))
        except (ValueError, ArithmeticError):
            return found[0]

    return _HAN_RUN.sub(lambda found: digits(found) if len(found[0]) < 40 else found[0], text)
