"""The `math` specialist. Code does every sum; a model may only set one up."""

import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from signoff.apps.assistant.arithmetic import Calculation, Unreadable, calculate, is_calculation
from signoff.blocking import in_thread
from signoff.language import language_of
from signoff.llm import ModelError, has_model, load_prompt, structured
from signoff.sources import Sources
from signoff.supervisor import Specialist, clauses_of
from signoff.tools import tool
from signoff.workflow import TurnState, Update, history, question_text, reply

_NUMBER = (
    r"(?:[$€£]?\d[\d,.]*+|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:a )?(?:hundred|thousand|million|billion)|half|pi)\b)"
)
_OPERATOR = r"(?:plus|minus|times|(?:multiplied|divided) \w+|to the power|[+*×÷^]|x(?= ?\d))"
_DATE_OR_PHONE = re.compile(
    r"\d{1,4}([-/])\d{1,4}\1\d{4}\b|\b\d{4}([-/])\d\d?\2\d\d?\b|^\d{3}-\d{4}$|\b9/11\b|\b24/7\b"
)
_PLAIN = re.compile(
    r"(?i)\b(?:sum|product|average|mean|quotient|difference|root|factorial|log\w*) "
    rf"(?:of|between) {_NUMBER}(?!\w| [a-z]{{4,}}s\b)"
    r"|\b(?:help|do|solve|need|check)\b.{0,30}\b(?:maths?|arithmetic|calculations?)\b"
    r"(?! (?:class|teacher|course))"
)
_TWO_NUMBERS = rf"{_NUMBER}.*(?<![\d.,]){_NUMBER}"
_SIGNS_OF_A_SUM = (
    rf"{_NUMBER}(?: \w+)? ?{_OPERATOR} ?{_NUMBER}",
    rf"{_NUMBER} ?(?:%|percent) (?:of|off|tip|tax|on|more|less)\b.*{_NUMBER}",
    r"^(?=.*\b(?:add|added|subtract\w*|multipl\w+|divid\w+|split|calculate|compute|solve|square[ds]?|cubed?"
    rf"|average|sum|total|percent\w*|tip|area|remainder|power|go(?:es)? into|divisible)\b).*?{_TWO_NUMBERS}",
    rf"^(?=.*\b(?:how (?:many|much)|what number)\b)(?:if|i|we|there|what number)\b.*?{_TWO_NUMBERS}",
    rf"{_NUMBER} (?:dozen|(?:to|into|in|as) (?:an? )?(?:decimal|fraction|percent\w*))\W*$",
    rf"\b(?:factors?|multiples?|denominator|median|reciprocal|exponent) of {_NUMBER}|{_NUMBER} an? prime",
    rf"^(?:what(?:'?s| is)|how much is|calculate|compute|work out) {_NUMBER} .{{0,30}}\b{_NUMBER}\W*$",
    rf"^(?:what(?:'?s| is)|how much is) {_NUMBER} (?:\w+ ){{1,2}}{_NUMBER}\W*$",
    rf"{_NUMBER} (?:squared|cubed|factorial|as a (?:fraction|decimal|percent))|^round {_NUMBER}",
    rf"\btake (?:away )?{_NUMBER} (?:away )?from {_NUMBER}|\bhow many \d+'?s\b.* in {_NUMBER}",
    r"\b(?:square|cube) root\b|\bcalculator\b|\bmaths? (?:problem|question|homework|help|equation)",
    r"\b(?:calculate|add|multiply|divide|subtract)\b(?: \w+){0,3} (?:numbers?|fractions)\b"
    r"|calculate something",
    r"\b(?:derivative|integral|cosine|sine|tangent|logarithm) of\b|\d ?[-/] ?\d+ ?=",
    r"\b(?:do|with|some) (?:long )?(?:division|multiplication|subtraction|addition|algebra|sums)\b",
    rf"\b(?:area|perimeter|circumference|volume|hypotenuse) of an? .*{_NUMBER}",
    r"\d.*[加减乘除].*\d|等于[几多]|算一[下算]|计算.*\d",
)
_LIKELY = re.compile("|".join(_SIGNS_OF_A_SUM), re.IGNORECASE)
_LAST_VALUE = re.compile(r"[=≈] \*\*(-?[\d.]+(?:e[-+]?\d+)?)%?\*\*")


class Sum(BaseModel):
    text: str
    previous: str | None = None


class Expression(BaseModel):
    expression: str


@tool(timeout=10, summary=lambda done: [f"{each.expression} = {each.number}" for each in done])
def evaluate(args: Sum, _: Sources) -> list[Calculation]:
    try:
        return [calculate(args.text, args.previous)]
    except Unreadable:
        several = [args.text[clause.start : clause.end] for clause in clauses_of(args.text)]
        # "1 + 2 and 3 + 4" is two sums, but "the product of 1 + 2 and 3 + 4" is not.
        if len(several) > 1 and all(map(is_calculation, several)) and not _PLAIN.search(several[0]):
            with suppress(Unreadable):
                return [calculate(text) for text in several]
        raise


def _shown(done: list[Calculation], note: str = "") -> Update:
    lines = [
        f"`{each.expression}` {'=' if each.number.shown_exactly else '≈'} **{each.number}{each.unit}**"
        for each in done
    ]
    sums: list[dict[str, Any]] = [
        {"expression": each.expression, "value": each.number.as_json()} for each in done
    ]
    return reply("\n\n".join(filter(None, [*lines, note])), **sums[-1], calculations=sums)


async def do_math(state: TurnState) -> Update:
    question, earlier = question_text(state), history(state)
    say = language_of(question)
    values = _LAST_VALUE.findall(earlier[-1][1]) if earlier else []
    found = await evaluate(Sum(text=question, previous=values[-1] if values else None))
    if found.code != Unreadable.code:
        return _shown(found.value)
    degraded = []
    if has_model():
        try:
            system = load_prompt(__file__, "expression")
            posed = await structured(
                "math", Expression, system, question, history=earlier[-2:], max_tokens=200
            )
            # A bare number would be the model's own arithmetic.
            if await in_thread(is_calculation, posed.expression):
                note = say("The model set this sum up: check that it is yours.", "算式由模型列出，请核对。")
                return _shown((await evaluate(Sum(text=posed.expression))).value, f"*{note}*")
        except ModelError as error:
            degraded = [error.message]
    hint = say(
        "Give me the sum itself, such as `(12 + 8) * 3`, `15% of 80` or `the square root of two`.",
        "无法读懂这个算式。请直接给出算式，例如 `(12 + 8) * 3` 或“80 的百分之十五”。",
    )
    return reply(say(f"{found.message} {hint}", hint), "refused", code=found.code) | {"degraded": degraded}


def _is_a_sum(text: str) -> bool:
    return not _DATE_OR_PHONE.search(text[:200]) and is_calculation(text)


MATH = Specialist(
    "math",
    "arithmetic and word problems",
    do_math,
    examples=["Three crews lay 40 m each. How much is that?"],
    takes_whole=_is_a_sum,
    claims=lambda words: _is_a_sum(words) or _PLAIN.search(words),
    might=lambda words: _LIKELY.search(words[:300]),
)
