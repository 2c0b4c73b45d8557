"""Routing with no model: each clause goes to the first specialist that claims it."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass

from signoff.supervisor.clauses import Clause, clauses_of, is_follow_up, refers_back
from signoff.supervisor.plan import Specialist, Step

MOST_CLAUSES = 200  # more than this is a pasted text, which its opening routes
CLAUSE_CHARS = 1000


@dataclass
class Piece:
    """Clauses in a row that make one request."""

    clauses: list[Clause]
    owner: Specialist | None

    @property
    def words(self) -> str:
        return ", ".join(clause.words for clause in self.clauses)


def split(message: str, specialists: Sequence[Specialist]) -> list[Piece]:
    whole = Clause(0, len(message), message, in_order=False)
    if taker := next((each for each in specialists if each.takes_whole(message)), None):
        return [Piece([whole], taker)]
    clauses = clauses_of(message, [each.dictation for each in specialists if each.dictation])
    pieces: list[Piece] = []
    for clause in clauses if 0 < len(clauses) <= MOST_CLAUSES else [whole]:
        claimants = [each for each in specialists if each.claims(clause.words[:CLAUSE_CHARS])]
        owner = claimants[0] if claimants else None
        if owner and owner.passes_on and claimants[1:] and not refers_back(clause.words):
            delivery = Clause(clause.start, clause.end, clause.words, in_order=True)
            pieces += [Piece([clause], claimants[1]), Piece([delivery], owner)]
        elif pieces and _belongs(clause, owner, pieces[-1]):
            pieces[-1].clauses.append(clause)
            pieces[-1].owner = pieces[-1].owner or owner
        else:
            pieces.append(Piece([clause], owner))
    return pieces


def _belongs(clause: Clause, owner: Specialist | None, piece: Piece) -> bool:
    if piece.owner is None:
        is_preamble = not any(each.asks for each in piece.clauses)
        return owner is None or is_preamble or (owner.long_requests and not clause.in_order)
    if owner is piece.owner:
        return True
    if piece.owner.long_requests:
        return owner is None or not (clause.asks or clause.in_order)
    return owner is None and not clause.asks


async def guess(words: str, specialists: Sequence[Specialist], last: Specialist | None) -> Specialist:
    """The owner of a piece that nobody claims. The last specialist takes what is left."""
    if last and not last.passes_on and (is_follow_up(words) or last.follows(words[:CLAUSE_CHARS])):
        return last
    for specialist in specialists:
        verdict = specialist.might(words[:CLAUSE_CHARS])
        if await verdict if inspect.isawaitable(verdict) else verdict:
            return specialist
    return specialists[-1]


def steps_of(message: str, pieces: Sequence[Piece]) -> list[Step]:
    steps: list[Step] = []
    for at, piece in enumerate(pieces):
        assert piece.owner
        first = piece.clauses[0]
        request = message[first.start : piece.clauses[-1].end].strip() if pieces[1:] else message
        waits = first.in_order or refers_back(first.words)
        steps.append(
            Step(specialist=piece.owner.name, request=request, needs=list(range(at if waits else 0)))
        )
    return steps
