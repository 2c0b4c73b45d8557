"""Whether a question is about the grid at all."""

from typing import Literal

from signoff.apps.grid.dispatch.routing.clauses import Clause, whole
from signoff.apps.grid.dispatch.routing.lexicon import WORD, lexicon


def tie_to_grid(clauses: list[Clause]) -> Literal["sure", "maybe", "none", "elsewhere"]:
    scope, text = lexicon().scope, whole(clauses)
    named, sure = any(clause.mentions for clause in clauses), scope["sure"].within(text)
    if scope["elsewhere"].within(text) and not (named and (sure or _orders_work(clauses))):
        return "elsewhere"
    if named or sure:
        return "sure"
    return "maybe" if scope["maybe"].within(text) else "none"


def _orders_work(clauses: list[Clause]) -> bool:
    return any(lexicon().cues[goal].within(each.text) for goal in ("isolate", "fault") for each in clauses)


def strange_words(clauses: list[Clause]) -> float:
    """How many words are no part of control-room talk. Two Chinese characters count as one."""
    known = lexicon().known
    return sum(
        1 if word.isascii() else 0.5
        for clause in clauses
        for word in WORD.findall(clause.text)
        if not {word, word.removesuffix("s"), word.removesuffix("ing"), word.removesuffix("ed")} & known
        and not lexicon().cues["weather"].within(word)
    )


def excess_strangeness(clauses: list[Clause], cued: list[str]) -> float:
    """Strange words beyond the allowance, which grows with each thing that ties a question to the grid."""
    text, scope = whole(clauses), lexicon().scope
    ties = scope["maybe"].count(text) + scope["ours"].count(text)
    if not cued and not ties:
        return float("inf")
    allowed = max(2 * ties - 1.5, 0) + len(WORD.findall(text)) // 12
    if "weather" in cued:
        allowed += 1 + ties
    return strange_words(clauses) - allowed
