"""Cut a question into clauses, and tell what is asked from what is only given as background."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from signoff.apps.grid.dispatch.routing.lexicon import lexicon

_SWITCH = r"switch(?:es)?|(?:circuit )?breakers?|disconnectors?|isolators?|sw|cb|lbs"
_OTHER = (
    r"lines?|cables?|circuits?|feeders?|branch|bus(?:es|bar)?|nodes?|transformers?|trafos?|xfmr|tx"
    r"|(?:sub)?station|generators?|s?gen|lv load|external grid|ln"
)
_SWITCH_ZH = "(?:隔离|负荷|联络)?开关|断路器|刀闸"
_OTHER_ZH = "线路|母线|馈线|电缆|节点|变压器|主变|变电站|发电机"
_NUMBER = r"[ #_-]*(?:no\.? ?|number )?\d+(?![\d%]|\.\d)"
_MORE = r"(?:(?:(?:, ?|、)\d+)*(?: and | or | & |和|与|、)\d+\b(?![%.)号]))?"
_NUMBER_ZH = r"#?[\d一二两三四五六七八九十百]{1,9} ?[号#] ?|#\d{1,9} ?"
MENTION = re.compile(
    rf"(?P<switch>(?:\b(?:{_SWITCH})|{_SWITCH_ZH}){_NUMBER}{_MORE}|(?:{_NUMBER_ZH}|\d{{1,9}})(?:{_SWITCH_ZH})|\bs\d+\b|«§[^»]*»)"
    rf"|(?:\b(?:hv/mv )?(?:{_OTHER})|{_OTHER_ZH}){_NUMBER}{_MORE}号?|\bload \d+\b(?! ?%)|\b[ltb]-?\d+\b"
    rf"|(?:{_NUMBER_ZH})(?:{_OTHER_ZH}|线|变)|(?:{_OTHER_ZH})[一二三四五六七八九十]+(?![下般共直旦起些定次])|«[^»]*»",
    re.ASCII,
)
Names = Mapping[str, str]
"""What a question calls devices by their names in the network file, each with its kind."""
NO_NAMES: Names = {}
PLACEHOLDER = re.compile("DEV|SW")
REWRITES = (
    (re.compile(r"\b(what|who|where|how|there|it|that)['’]?s\b(?<!\bits)"), r"\1 is"),
    (re.compile(r"['’]s\b|[\"“”`*]"), ""),
    (re.compile(r"n['’]t\b"), " not"),
    (re.compile(r"['’]"), " "),
    (re.compile(r"\bif (?:so|not|yes|no|there (?:is|are)(?: none| not)?(?=,))(?! \d)\b"), ","),
    (re.compile(r"\bwhat[ -]if\b"), "what happens if"),
    (
        re.compile(r"\b(me|us|check|checking|know|see|confirm|wonder|wondering|ask|verify|find out) if\b"),
        r"\1 whether",
    ),
    (re.compile(r"\b(me|us|check|know|see|and|find out) when\b"), r"\1 what time"),
    (re.compile(r"\bwithout (supply|power|electricity)"), r"off supply"),
    (re.compile(r"[^\S\n]+"), " "),
)


@dataclass(frozen=True)
class Clause:
    text: str
    """With DEV or SW in place of each device."""
    mentions: tuple[str, ...]
    role: Literal["asked", "supposed", "stated", "aside"]

    @property
    def wording(self) -> str:
        mentions = iter(self.mentions)
        return PLACEHOLDER.sub(lambda _: next(mentions).strip("«§»"), self.text)


def whole(clauses: list[Clause]) -> str:
    return " ".join(clause.text for clause in clauses)


def with_placeholders(question: str, names: Names = NO_NAMES) -> str:
    """The whole message, with DEV or SW in place of each device."""
    return re.sub(r" (?=[,.;:!?。])", "", " ".join(_mask(_normalise(question, names)).split()))


def _mask(text: str) -> str:
    return re.sub(" +", " ", MENTION.sub(lambda match: " SW " if match["switch"] else " DEV ", text))


def clauses_of(question: str, names: Names = NO_NAMES) -> list[Clause]:
    text = _normalise(question, names)
    mentions = (match.group() for match in MENTION.finditer(text))
    masked = _mask(text)
    clauses: list[Clause] = []
    position = 0
    for boundary in [*lexicon().boundary.finditer(masked), None]:
        piece = masked[position : boundary.start() if boundary else None].strip()
        joined = masked[:position].endswith(("and", "then", "和", "并"))
        position = boundary.end() if boundary else position
        if piece:
            own = tuple(next(mentions) for _ in PLACEHOLDER.findall(piece))
            clauses.append(_clause(piece, own, clauses[-1] if clauses and joined else None, boundary))
    return clauses


def _clause(
    text: str, mentions: tuple[str, ...], joined_to: Clause | None, ending: re.Match[str] | None
) -> Clause:
    grammar = lexicon().grammar
    asking = grammar["asking"].within(text)
    # Chinese often runs a supposition and its question together, with no comma between them.
    before_action = ending is not None and ending.group().endswith(("后", "时")) and bool(mentions)
    if (grammar["supposing"].begins(text) or before_action) and not (asking and not text.isascii()):
        return Clause(text, mentions, "supposed")
    if asking and not grammar["supposing"].begins(text):
        return Clause(text, mentions, "asked")
    if grammar["aside"].begins(text):
        return Clause(text, mentions, "aside")
    if joined_to and joined_to.role in ("supposed", "aside"):
        return Clause(text, mentions, joined_to.role)
    return Clause(text, mentions, "stated" if not asking and grammar["stating"].within(text) else "asked")


def _normalise(question: str, names: Names) -> str:
    text = unicodedata.normalize("NFKC", re.sub("[«§»]", " ", question)).lower()
    for name in sorted(names, key=len, reverse=True):
        if name.isdecimal() or MENTION.fullmatch(name.lower()):
            continue
        marked = r"«§\g<0>»" if names[name] == "switch" else r"«\g<0>»"
        text = re.sub(rf"(?<![a-z0-9«§]){re.escape(name.lower())}(?![a-z0-9»])", marked, text)
    text = re.sub("[‐‑–—−]", "-", text).translate(lexicon().to_simplified)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return re.sub(r"«[^»]*»|[a-z]{4,}", lambda word: _respell(word.group()), text)


def _respell(word: str) -> str:
    words = lexicon()
    if word in words.known or word in words.real:
        return word
    for meant, _, _ in process.extract(word, words.spelling, scorer=OSA.distance, score_cutoff=1):
        # Short words are one letter from too many others, so only swapped letters count there.
        slip = sorted(word) == sorted(meant) or (len(meant) > 4 and word[0] == meant[0])
        if slip and word not in (meant + "s", meant + "d", re.sub("ed$", "e", meant)):
            return meant
    return word
