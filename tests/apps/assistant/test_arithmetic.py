import contextlib
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.apps.assistant.arithmetic import Unreadable, calculate, is_calculation
from signoff.errors import Refused

READ = """
2+2 = 4 | 0.1 + 0.2 = 0.3 | 2 + 3 * 4 = 14 | (2 + 3) x 4 = 20 | 2^3^2 = 512 | -2^2 = -4 | 2**-1 = 0.5
2(3+4) = 14 | 10 % 3 = 1 | 1,250 * 4 = 5000 | 1e3 + 1 = 1001 | 2³ = 8 | 1½ + 1 = 2.5 | √16 = 4 | 5! = 120
10 x 0 = 0 | 0 x 5 = 0 | 2^64 = 18446744073709551616 | 1/3 = 0.333333333333 | sqrt(2) = 1.41421356237
sqrt(2)^2 - 2 = 0 | 8 ÷ 1/2 = 16 | What's 15% of 80? = 12 | what is 30% off 279 = 195.3 | 80 plus 10% = 88
10% + 5% = 0.15 | 50 * 10% = 5 | 60 percent off of 350 dollars = 140 | an 18 percent tip on $20 = 3.6
100 - 20% of 50 = 90 | .5 of 8 = 4 | what percent of 50 is 10 = 20 | 10 is what percent of 40? = 25
percentage change from 40 to 50 = 25 | half of 90 = 45 | a third of ninety = 30
three quarters of one sixth = 0.125 | 3/4 of 18 = 13.5 | half a million times 3 = 1500000
two and a half times four = 10 | 1 1/2 * 2 = 3 | 10 divided by half of 4 = 5 | twenty-one times three = 63
one hundred and five minus six = 99 | two point five million / 5 = 500000
1 million twelve hundred divided by 400 thousand = 2.503 | 20% of a thousand = 200 | two dozen + 1 = 25
add two hundred and three hundred = 500 | point five times 4 = 2 | 5k + 1 = 5001
2 and a half million + 0 = 2500000 | please add 456 and 781 for me = 1237 | subtract 5 from 20 = 15
5 less than 20 = 15 | divide 10 by 4 = 2.5 | the sum of 3 plus 5 = 8 | the average of 1, 2 and 6 = 3
the product of 3, 4, and 5 = 60 | twice 21 = 42 | the difference between 3 and 10 = 7
increase 50 by 10% = 55 | split 100 4 ways = 25 | add 10% to 50 = 55 | the square root of 1 million = 1000
cube root of -27 = -3 | the fourth root of 81 = 3 | negative 3 squared = 9
10 to the 12th power = 1000000000000 | 2 to the power of 10 = 1024 | 8 to the power of 1/3 = 2
10 - 3 squared = 1 | two to the third = 8 | 8 factorial = 40320 | log of 1000 = 3 | log base 2 of 8 = 3
sine of 30 degrees = 0.5 | cos(pi/2) = 0 | the square root of 16 plus 9 = 13
the remainder when 17 is divided by 5 = 2 | 2/3 squared = 0.444444444444
add 5 and 3, then multiply by 2 = 16 | 2 plus 2 and then square it = 16 | what does 6 times 7 equal = 42
what do you get if you multiply six by nine = 54 | half the sum of 3 and 5 = 4 | a twenty-fifth of 100 = 4
三加五等于几 = 8 | 一百二十三乘以四是多少？ = 492 | 200的百分之十五 = 30 | 根号十六 = 4 | 2的10次方 = 1024
一万五加两百五 = 15250 | 帮我算一下 100 除以 8 = 12.5 | 九十的三分之一 = 30 | 一百零五的一半 = 52.5
300元打八五折 = 255 | 3万加1.5亿 = 150030000 | 三点五乘二 = 7 | 3加5，再乘以2 = 16 | 10是40的百分之几 = 25
3和5的和 = 8 | 负三的平方 = 9 | 一万零五加零 = 10005 | 81的平方根 = 9 | 5 feet plus 3 inches = no
5 dollars plus 50 cents = no | $5 + €3 = no | 1,5 + 2 = no | five twenty plus 1 = no | 6/2(1+2) = no
the product of 3 and 4 plus 2 = no | 4除100 = no | 2x + 3 = no | 3 of 5 = no | 5!! = no | 0x10 = no
__import__('os') = no | third quarter = no | 15% 200 = no | 2 + = no | 三四加一 = no | 1 000 + 1 = no
divide 4 into 20 = no | is 5 less than 20 = no
knock 15 percent off 80 = 68 | root of 625 = 25 | the remainder of 50 over 7 = 1 | 帮我算下45加67 = 112
80 with 25 percent off = 60 | halfway between 10 and 50 = 30 | convert 3/8 to a decimal = 0.375
how many times does 4 go into 96 = 24 | what number is 40% of 90 = 36
"""
CASES = [case.strip().rsplit(" = ", 1) for line in READ.strip().splitlines() for case in line.split("|")]


@pytest.mark.parametrize(("words", "value"), CASES)
def test_words_give_the_right_number_or_none(words, value):
    if value == "no":
        with pytest.raises(Unreadable):
            calculate(words)
    else:
        assert str(calculate(words).number) == value


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("9^9^9", "too_large"),
        ("99999!", "too_large"),
        ("1e999999999", "too_large"),
        ("(" * 400 + "1" + ")" * 400, "too_large"),
        ("-" * 3000 + "1", "too_large"),
        ("1" + "+1%" * 1000, "too_large"),
        ("1+" * 5000 + "1", "too_large"),
        ("1/0", "undefined"),
        ("sqrt(-4)", "undefined"),
        ("tan 90 degrees", "undefined"),
    ],
    ids=lambda value: value[:16],
)
def test_limits_are_refusals(words, code):
    with pytest.raises(Refused) as refusal:
        calculate(words)
    assert refusal.value.code == code


def test_long_sums_and_small_rates_are_within_the_limits():
    assert str(calculate("+".join(["1"] * 2000)).number) == "2000"
    assert calculate("1.0001^10000").number.as_json() == pytest.approx(1.0001**10000)


def test_it_stands_for_the_number_before():
    assert calculate("now multiply that by 3", "-4").expression == "-4 × 3"
    assert str(calculate("square it", "-4").number) == "16"
    with pytest.raises(Unreadable):
        calculate("multiply that by 3")


def test_a_number_alone_is_no_calculation():
    assert [is_calculation(text) for text in ("42", "what is 50%", "1/0", "two", "2*3")] == [0, 0, 1, 0, 1]


def _node(parts):
    (left, a), (sign, word), (right, b) = parts
    value = None if None in (a, b) or (sign == "/" and not b) else OPERATIONS[sign](a, b)
    return f"({left} {word} {right})", value


OPERATIONS = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__, "/": Fraction.__truediv__}
SPELLINGS = {"+": "+,plus,加", "-": "-,minus,减去", "*": "*,times,x,乘以", "/": "/,divided by,除以"}
SIGNS = st.sampled_from([(sign, word) for sign, words in SPELLINGS.items() for word in words.split(",")])
TREES = st.recursive(
    st.integers(-999, 999).map(lambda number: (str(number), Fraction(number))),
    lambda trees: st.tuples(trees, SIGNS, trees).map(_node),
    max_leaves=8,
)


@given(TREES)
def test_any_expression_has_its_value_and_so_has_its_shown_form(tree):
    text, value = tree
    if value is not None:
        read = calculate(text)
        assert read.number.value == value == calculate(read.expression).number.value


def _spelled(number):
    small = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    small = ["", *small.split(), "seventeen", "eighteen", "nineteen"]
    for scale, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= scale:
            joint = "and" if 0 < number % scale < 100 else ""
            return f"{_spelled(number // scale)} {name} {joint} {_spelled(number % scale)}"
    tens = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
    return small[number] if number < 20 else f"{tens[number // 10 - 2]} {small[number % 10]}"


@given(st.integers(1, 10**9 - 1))
def test_any_number_can_be_spelled_out(number):
    assert calculate(f"{_spelled(number)} times 2").number.value == 2 * number


@given(st.lists(st.sampled_from(sorted({word for words, _ in CASES for word in words.split()})), max_size=7))
def test_any_jumble_gives_a_number_or_a_refusal(words):
    with contextlib.suppress(Refused):
        assert not math.isnan(float(str(calculate(" ".join(words)).number)))
