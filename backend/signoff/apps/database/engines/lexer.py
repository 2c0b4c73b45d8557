"""Splits SQL into tokens that keep their places. It also reads the bodies of triggers and functions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMON = r"""(?P<space>[\s\ufeff]++|--[^\n]*+)|(?P<comment>/\*)|{quoting}
    |(?P<number>\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?)|(?P<word>[^\W\d][\w$]*+)
    |(?P<symbol>::|:=|=>|\|\||->>?|[<>!=]=|<>|.)"""
_QUOTING = {
    "sqlite": r"""(?P<string>[xX]?(?:'[^']*+')++)|(?P<name>(?:"[^"]*+")++|(?:`[^`]*+`)++|\[[^\]\[]*+\])""",
    "postgres": r"""(?P<string>[eE](?:'(?:[^'\\]++|\\.)*+')++|(?:'[^']*+')++
        |(?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z))|(?P<name>(?:"[^"]*+")++)""",
}
_PATTERNS = {
    dialect: re.compile(_COMMON.replace("{quoting}", quoting), re.S | re.X)
    for dialect, quoting in _QUOTING.items()
}
_COMMENT_MARKS = {"sqlite": re.compile(r"\*/"), "postgres": re.compile(r"/\*|\*/")}  # PostgreSQL's nest


class Token(NamedTuple):
    kind: str  # word, name (in quotes), string, number or symbol
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def lower(self) -> str:
        return self.text.lower()


def tokenize(code: str, dialect: str) -> Iterator[Token]:
    """Leaves out spaces and comments. An unclosed quote or comment is a symbol."""
    position = 0
    while found := _PATTERNS[dialect].match(code, position):
        position = found.end()
        if found.lastgroup == "comment":
            if (end := _comment_end(code, position, dialect)) is None:
                yield Token("symbol", code[found.start() :], found.start())
            position = end or len(code)
        elif found.lastgroup != "space":
            yield Token(str(found.lastgroup), found[0], found.start())


def _comment_end(code: str, position: int, dialect: str) -> int | None:
    depth = 1
    for mark in _COMMENT_MARKS[dialect].finditer(code, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return None


def replace_spans(code: str, edits: list[tuple[int, int, str]]) -> str:
    """Each edit is a start, an end and the text to put there."""
    parts, position = [], 0
    for start, end, text in sorted(edits):
        parts += [code[position:start], text]
        position = end
    return "".join([*parts, code[position:]])
