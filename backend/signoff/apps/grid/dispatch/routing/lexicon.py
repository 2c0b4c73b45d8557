"""The router's word lists, compiled from english.toml and chinese.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

WORD = re.compile(r"[a-z]{2,}|[一-鿿]")


@dataclass(frozen=True)
class Phrases:
    """One entry, in both languages."""

    patterns: tuple[re.Pattern[str], ...]

    def within(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns)

    def count(self, text: str) -> int:
        return len({found.group() for pattern in self.patterns for found in pattern.finditer(text)})

    def begins(self, text: str) -> bool:
        return any(pattern.match(text) for pattern in self.patterns)


@dataclass(frozen=True)
class Lexicon:
    scope: dict[str, Phrases]
    grammar: dict[str, Phrases]
    cues: dict[str, Phrases]
    hints: dict[str, Phrases]
    boundary: re.Pattern[str]
    at_stake: re.Pattern[str]
    known: frozenset[str]
    spelling: tuple[str, ...]
    real: frozenset[str]
    to_simplified: dict[int, int]


def _expand(pattern: str, language: dict[str, Any], gap: str) -> str:
    pattern = pattern.replace("<weather>", language["shared"]["weather"])
    return pattern.replace("@", "(?:DEV|SW)").replace("~", gap)


@cache
def lexicon() -> Lexicon:
    folder = files("signoff.apps.grid.dispatch.routing")
    english, chinese = (
        tomllib.loads((folder / f"{name}.toml").read_text("utf-8")) for name in ("english", "chinese")
    )

    def section(name: str) -> dict[str, Phrases]:
        return {
            key: Phrases(
                (
                    re.compile(
                        _expand(rf"\b(?:{'|'.join(entries)})\b", english, r"(?:\S+ ){0,5}?"), re.ASCII
                    ),
                    re.compile(_expand("|".join(chinese[name][key]), chinese, ".{0,10}?"), re.ASCII),
                )
            )
            for key, entries in english[name].items()
            if isinstance(entries, list)
        }

    boundary = f"{english['grammar']['boundary']}|{chinese['grammar']['boundary']}"
    vocabulary = [
        [
            each["cues"],
            each["shared"]["weather"],
            *(each["scope"][key] for key in ("sure", "maybe", "ours", "ordinary")),
        ]
        for each in (english, chinese)
    ]
    shared = english["shared"]
    return Lexicon(
        scope=section("scope"),
        grammar=section("grammar"),
        cues=section("cues"),
        hints=section("hints"),
        boundary=re.compile(_expand(boundary, english, ""), re.ASCII),
        at_stake=re.compile(shared["at_stake"]),
        known=frozenset(WORD.findall(f"{vocabulary} {shared['spelling']}".replace("\\n", " "))),
        spelling=tuple(shared["spelling"].split()),
        real=frozenset(shared["real"].split()),
        to_simplified=str.maketrans(chinese["shared"]["traditional"], chinese["shared"]["simplified"]),
    )
