"""Finds what the body of a trigger, function or rule writes."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from signoff.apps.database.engines.lexer import Token, tokenize
from signoff.apps.database.engines.schema import names_in
from signoff.apps.database.engines.statement import parse

ANY_COLUMN = "*"
_BEFORE_COMMAND = {";", ">"} | names_in("begin then else loop instead also atomic do")
_BEFORE_EVENT = names_in("for before after of or on key")  # as in AFTER UPDATE, and FOR UPDATE
_SAME_ROW = {";"} | names_in("new old null coalesce case")


class Assignment(NamedTuple):
    """To a column of NEW. Its value is None where it cannot be read."""

    column: str
    value: str | None


class Command(NamedTuple):
    text: str
    tree: exp.Expr | None


@lru_cache(maxsize=256)
def read_body(code: str, dialect: str) -> list[Assignment | Command]:
    found: list[Assignment | Command] = []
    tokens = [Token("symbol", ";", 0), *tokenize(code, dialect), Token("symbol", ";", len(code))]
    words = [token.lower for token in tokens]
    read_to = 0
    for at, word in enumerate(words[:-1]):
        if word not in ("new", "into", "return", "insert", "update", "replace", "merge", "with", "execute"):
            continue
        end = words.index(";", at)
        before, rest = words[at - 1], words[at:end]
        if word == "new" and before in _BEFORE_COMMAND and {"=", ":="} & set(rest[1:4]):
            plain = rest[1] == "." and rest[3:4] in (["="], [":="])
            value = code[tokens[at + 3].end : tokens[end].start].strip() if plain else None
            found.append(Assignment(rest[2].strip('"') if rest[1] == "." else ANY_COLUMN, value))
        elif word == "into":
            found += _filled_by_query(rest)
        elif word == "return" and words[at + 1] not in _SAME_ROW and "new" in words:
            found.append(Assignment(ANY_COLUMN, None))  # another row takes the place of NEW
        elif at >= read_to and _starts_command(before, rest):
            read_to = at + rest.index("returning") if "returning" in rest and word != "with" else end
            text = code[tokens[at].start : tokens[read_to].start]
            found.append(Command(text, None if word == "execute" else parse(text, dialect)))
    return found


def _starts_command(before: str, words: list[str]) -> bool:
    if words[0] == "update":
        return "set" in words and before not in _BEFORE_EVENT
    if words[0] == "with":
        return before in _BEFORE_COMMAND
    if words[0] == "execute":
        return words[1:2] not in (["function"], ["procedure"])
    return "into" in words[1:4] and words[0] != "return"


def _filled_by_query(words: list[str]) -> Iterator[Assignment]:
    """The targets of `INTO [STRICT] a, NEW.b`."""
    at = 2 if words[1:2] == ["strict"] else 1
    while at < len(words):
        has_field = words[at + 1 : at + 2] == ["."] and at + 2 < len(words)
        if words[at] == "new":
            yield Assignment(words[at + 2].strip('"') if has_field else ANY_COLUMN, None)
        at += 3 if has_field else 1
        if words[at : at + 1] != [","]:
            return
        at += 1
