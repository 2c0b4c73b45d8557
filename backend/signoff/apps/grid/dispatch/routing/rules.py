"""Routing with no model: the cues decide, and likeness to labelled questions settles what they leave open."""

from collections.abc import Sequence

from signoff.apps.grid.dispatch.routing.clauses import NO_NAMES, Clause, Names, clauses_of, whole
from signoff.apps.grid.dispatch.routing.cues import Found, by_cues, by_hints, make_tasks, matching
from signoff.apps.grid.dispatch.routing.lexicon import WORD, lexicon
from signoff.apps.grid.dispatch.routing.likeness import likeness
from signoff.apps.grid.dispatch.routing.scope import excess_strangeness, strange_words, tie_to_grid
from signoff.apps.grid.dispatch.routing.tasks import SPECIALIST_OF, TASKS, Routing, Specialist

# Enough for a typed order of a hundred steps; the rest of a longer message does not change its route.
MAX_CHARACTERS = 4000
UNLIKELY, POSSIBLE, LIKELY, PROBABLE, SURE, CERTAIN = 0.08, 0.3, 0.55, 0.7, 0.85, 0.93
FEW_STRANGE_WORDS = 2


def plainly_for_dispatch(question: str) -> bool:
    """Whether the question is about the grid beyond doubt. Loads no network and calls no model."""
    clauses = clauses_of(question[:MAX_CHARACTERS])
    return tie_to_grid(clauses) == "sure" and bool(by_cues(clauses) or by_hints(clauses))


def route_by_rules(question: str, names: Names = NO_NAMES) -> Routing:
    clauses = clauses_of(question[:MAX_CHARACTERS], names)
    if not clauses:
        return Routing()
    tie, cued, chances = tie_to_grid(clauses), by_cues(clauses), likeness(whole(clauses))
    named = any(clause.mentions for clause in clauses)
    likeliest = max(TASKS, key=chances.__getitem__)
    if tie == "elsewhere":
        return Routing(unsure=named and chances["none"] < UNLIKELY)
    if not named and chances["none"] > (SURE if tie == "sure" else LIKELY):
        return Routing()
    if tie != "sure":
        excess = excess_strangeness(clauses, [name for name, _ in cued])
        near = min(excess, strange_words(clauses)) <= FEW_STRANGE_WORDS
        tied = tie == "maybe" or bool(cued)
        familiar = (near and chances["weather"] > CERTAIN) or (
            excess <= 1 + (tie == "maybe") and chances["none"] < UNLIKELY and chances[likeliest] > CERTAIN
        )
        if excess > 0 and not familiar:
            # Turning away a dispatcher's question costs more than asking about a stranger's.
            return Routing(unsure=near and chances["none"] < (POSSIBLE if tied else 2 * UNLIKELY))

    found = cued or by_hints(clauses)
    specialists = {SPECIALIST_OF[name] for name, _ in found}
    support = sum(chances[name] for name in specialists)
    # A word that the lists do not know may be the one that matters, so it raises the bar.
    doubtful = strange_words(clauses) > 0
    if cued:
        needed, to_overrule = (POSSIBLE if doubtful else UNLIKELY), CERTAIN
    else:
        needed, to_overrule = (PROBABLE, SURE) if doubtful else (LIKELY, PROBABLE)
    if support < needed:
        if chances[likeliest] < to_overrule:
            return Routing(unsure=True)
        return Routing(make_tasks([_task_of(likeliest, clauses)], clauses, question))
    more = _uncued(clauses, found) if cued else []
    plain = bool(cued) and not more and (tie == "sure" or not strange_words(clauses))
    return Routing(make_tasks(found + more, clauses, question), plain=plain)


def routed_to(specialists: Sequence[Specialist], question: str, by_rules: Routing) -> Routing:
    """The tasks for specialists that a model or a person chose."""
    clauses = clauses_of(question[:MAX_CHARACTERS])
    tasks = []
    for specialist in specialists if clauses else ():
        own = [task for task in by_rules.tasks if SPECIALIST_OF[task.name] == specialist]
        tasks += own or make_tasks([_task_of(specialist, clauses)], clauses, question)
    return Routing(tasks)


def _task_of(specialist: Specialist, clauses: list[Clause]) -> tuple[str, Clause]:
    fitting = (
        (name, clause)
        for entries in (lexicon().cues, lexicon().hints)
        for clause in clauses
        for name in matching(entries, clause.text)
        if SPECIALIST_OF[name] == specialist
    )
    return next(fitting, (TASKS[specialist][0], clauses[0]))


def _uncued(clauses: list[Clause], found: Found) -> Found:
    """Further questions in the same message that have no cue, but are much like one specialist's."""
    more: Found = []
    taken = {SPECIALIST_OF[name] for name, _ in found}
    for clause in clauses:
        asks = clause.role == "asked" and lexicon().grammar["asking"].within(clause.text)
        if not asks or len(WORD.findall(clause.text)) < 3 or any(matching(lexicon().cues, clause.text)):
            continue
        chances = likeness(clause.text)
        if chances[best := max(TASKS, key=chances.__getitem__)] > SURE and best not in taken:
            more.append(_task_of(best, [clause]))
    return more
