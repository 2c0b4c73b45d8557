"""Splits a request into keywords and the names that the schema knows."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from signoff.apps.database.engines.relevance import name_words, split_words, words
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.report.fields import naming_field
from signoff.apps.database.report.plan import Field
from signoff.apps.database.report.vocabulary import GLOSSARY, KEYWORDS, TOP

Phrase = tuple[str, ...]
Meanings = dict[Phrase, tuple[str, str]]
_LONGEST_PHRASE = 12
_MONEY = [words(name) for name in ("total", "amount", "revenue", "sales")]


@dataclass
class Token:
    kind: str  # a keyword's kind, or table, field, value, comparison, unclear, unknown
    meaning: str = ""
    text: str = ""


KEYWORD_MEANINGS = {
    words(spelling): key for key, spellings in KEYWORDS.items() for spelling in spellings.split("|")
}


def translate(request: str, names: Iterable[str]) -> str:
    """Chinese terms become English ones, unless the database uses them itself."""
    own = " ".join(names)
    terms = "|".join(sorted((term for term in GLOSSARY if term not in own), key=len, reverse=True))
    return re.sub(terms, lambda term: f" {GLOSSARY[term[0]]} ", request) if terms else request


def tokenise(text: str, meanings: Meanings) -> list[Token]:
    """Longest phrase first."""
    spelled, stems = split_words(text), words(text)
    tokens, at = [], 0
    while at < len(stems):
        sizes = range(min(_LONGEST_PHRASE, len(stems) - at), 0, -1)
        size = next((size for size in sizes if stems[at : at + size] in meanings), 1)
        kind, meaning = meanings.get(stems[at : at + size], ("unknown", ""))
        if kind != "filler":
            tokens.append(Token(kind, meaning, " ".join(spelled[at : at + size])))
        at += size
    return tokens


def find_table(request: str, schema: Schema) -> str | None:
    """In "outages by substation" the report is on outages, the table that refers to the other."""
    if len(schema.tables) == 1:
        return next(iter(schema.tables))
    named: defaultdict[Phrase, list[str]] = defaultdict(list)
    for name in schema.tables:
        for phrase in {name_words(name), name_words(name.rpartition(".")[2]), (name.lower(),)}:
            named[phrase].append(name)
    meanings = KEYWORD_MEANINGS | {phrase: ("table", "\0".join(names)) for phrase, names in named.items()}
    tokens = tokenise(translate(request, schema.tables), meanings)
    mentions = [(at, token) for at, token in enumerate(tokens) if token.kind == "table"]
    mentions = [
        (at, token) for at, token in mentions if words(token.text) not in KEYWORD_MEANINGS
    ] or mentions
    ranking = bool(TOP.search(request))  # in "top 5 customers by invoice total", invoices are counted
    last_by = max((at for at, token in enumerate(tokens) if token.kind == "by"), default=None)
    subjects = [token for at, token in mentions if at - 1 != last_by or ranking]
    found = {name for token in subjects for name in token.meaning.split("\0")}
    if len(found) > 1:
        found -= {
            key.parent for name in found for key in schema.tables[name].foreign_keys if key.parent != name
        }
    if len(found) > 1:
        # "Customers affected" is a column of outages, even where a table is named customers.
        column_words = {
            name: {w for c in schema.tables[name].columns for w in name_words(c.name)} for name in found
        }
        found = {
            name
            for name in found
            if not any(set(name_words(name)) <= column_words[o] for o in found - {name})
        }
    return found.pop() if len(found) == 1 else None


def _layer(pairs: Iterable[tuple[Phrase, str]]) -> Meanings:
    labels: defaultdict[Phrase, set[str]] = defaultdict(set)
    for phrase, label in pairs:
        labels[phrase].add(label)
    return {
        key: ("field", found.pop()) if len(found) == 1 else ("unclear", "") for key, found in labels.items()
    }


def exact_meanings(table: str, fields: dict[str, Field]) -> Meanings:
    """Keywords and whole names. A later layer wins."""
    referred = {label.rpartition(".")[0] for label, field in fields.items() if field["join"]}
    spellings = (name_words(table), name_words(table.rpartition(".")[2]), words(table.lower()))
    return (
        KEYWORD_MEANINGS
        | _layer((name_words(prefix), name) for prefix in referred if (name := naming_field(prefix, fields)))
        | dict.fromkeys(spellings, ("table", ""))
        | _layer((phrase, label) for label in fields for phrase in {name_words(label), words(label.lower())})
    )


def loose_meanings(fields: dict[str, Field], values: dict[str, list[str]]) -> Meanings:
    """Parts of names, then the values of categories. A later layer wins."""
    own = [label for label, field in fields.items() if not field["join"]]
    lent = {label: name_words(label.rpartition(".")[2]) for label in fields if label not in own}
    money = [label for label in own if fields[label]["kind"] == "measure" and name_words(label) in _MONEY]
    places: defaultdict[Phrase, list[tuple[str, str]]] = defaultdict(list)
    for label, known in values.items():
        for value in known:
            places[words(value)].append((label, value))
    return (
        _layer((phrase, label) for phrase in _MONEY for label in money)
        | _layer(((word,), label) for label, name in lent.items() for word in name)
        | _layer((name, label) for label, name in lent.items())
        | _layer(((word,), label) for label in own for word in name_words(label))
        | _layer((name_words(label)[::-1], label) for label in own)
        | {phrase: ("value", json.dumps(found)) for phrase, found in places.items()}
    )


def spelled_as(token: Token) -> list[tuple[str, str]]:
    """The fields and values that a token spells, in the singular or plural: "time" is not "Tim"."""

    def forms(text: str) -> set[str]:
        text = " ".join(split_words(text)).lower()
        return {text, f"{text}s", f"{text}es", f"{text[:-1]}ies"}

    typed = token.text.lower()
    return [
        (label, value)
        for label, value in json.loads(token.meaning)
        if typed in forms(value) or value.lower() in forms(typed)
    ]
