"""Finds what the body of a trigger, function or rule writes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from sqlglot import exp

from signoff.apps.database.engines.lexer import Token, tokenize
from signoff.apps.database.engines.schema import names_in
from signoff.apps.database.engines.statement import parse

ANY_COLUMN = "*"
_BEFORE_COMMAND = {";", ">"} | names_in("begin then else loop instead also atomic do")
_BEFORE_EVENT = names_in("for before after of or on key")  # as in AFTER UPDATE, and FOR UPDATE
_COMMANDS = names_in("insert update replace merge with execute")
_ROWS = names_in("new old")  # a trigger may return either, so what is written to OLD counts too
_SAME_ROW = {*_ROWS, "(", ")", ",", "=", "<>"} | names_in("null coalesce case when then else end tg_op in")
# Besides assignments, these are all the ways in which PL/pgSQL fills a variable or gives it another name.
_FILLS_LIST = names_in("into for foreach")
_FILLS_ANY = names_in("diagnostics call")
_AFTER_TARGETS = {"("} | names_in("in from using where values select set each")
_WORTH_READING = {*_COMMANDS, *_ROWS, *_FILLS_LIST, *_FILLS_ANY, "return"}
_FALLBACK = re.compile(r'(?is)coalesce\s*\(\s*new\."?(?P<column>\w+)"?\s*,(?P<value>.*)\)')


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
    words = [token.lower.strip('"') if token.kind == "name" else token.lower for token in tokens]
    read_to = 0
    for at, word in enumerate(words[:-1]):
        if word not in _WORTH_READING:
            continue
        end = words.index(";", at)
        before, rest = words[at - 1], words[at:end]
        if word in _ROWS:
            if _is_assigned(before, rest):
                plain = word == "new" and rest[3:4] in (["="], [":="])
                value = code[tokens[at + 3].end : tokens[end].start].strip() if plain else None
                found.append(_assignment(rest, value))
        elif word in _FILLS_LIST:
            found += _listed_targets(rest)
        elif word in _FILLS_ANY:
            found += [_assignment(rest[place:]) for place, each in enumerate(rest) if each in _ROWS]
        elif word == "return":
            returned = {each for each in rest[1:] if not each.startswith("'")}
            if not (returned and returned <= _SAME_ROW):
                found.append(Assignment(ANY_COLUMN, None))  # another row takes the place of NEW
        elif at >= read_to and _starts_command(before, rest):
            read_to = at + rest.index("returning") if "returning" in rest and word != "with" else end
            text = code[tokens[at].start : tokens[read_to].start]
            found.append(Command(text, None if word == "execute" else parse(text, dialect)))
    return found


def _is_assigned(before: str, words: list[str]) -> bool:
    if before in ("then", "else", ">", "."):  # which may belong to an expression
        return bool({"=", ":=", "["} & set(words[1:4]))
    return before in _BEFORE_COMMAND or before == "declare"


def _assignment(words: list[str], value: str | None = None) -> Assignment:
    """`words` begin with the target."""
    if words[1:2] != ["."] or len(words) < 3:
        return Assignment(ANY_COLUMN, None)
    # A value that is only there for want of the column's own is read as one more value of that column.
    if value and (fallback := _FALLBACK.fullmatch(value)) and fallback["column"].lower() == words[2]:
        value = fallback["value"].strip()
    return Assignment(words[2], value)


def _starts_command(before: str, words: list[str]) -> bool:
    if words[0] == "update":
        return "set" in words and before not in _BEFORE_EVENT
    if words[0] == "with":
        return before in _BEFORE_COMMAND
    if words[0] == "execute":
        return words[1:2] not in (["function"], ["procedure"])
    return "into" in words[1:4] and words[0] != "return"


def _listed_targets(words: list[str]) -> Iterator[Assignment]:
    """Of `INTO [STRICT] a, NEW.b`, `FOR a, NEW.b IN` and `ALIAS FOR NEW`."""
    listed = takewhile(lambda word: word not in _AFTER_TARGETS, words[1:])
    for at, word in enumerate(listed, 1):
        if word in _ROWS:
            yield _assignment(words[at:])
