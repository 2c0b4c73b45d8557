"""Each clause that asks for something takes the first cue that fits it."""

from collections.abc import Iterator

from signoff.apps.grid.dispatch.routing.clauses import Clause, whole
from signoff.apps.grid.dispatch.routing.lexicon import WORD, Phrases, lexicon
from signoff.apps.grid.dispatch.routing.scope import strange_words
from signoff.apps.grid.dispatch.routing.tasks import SPECIALIST_OF, Task

Found = list[tuple[str, Clause]]
"""Tasks, each with the clause that asks for it."""


def matching(entries: dict[str, Phrases], text: str) -> Iterator[str]:
    """A task may have several entries, such as `flow` and `flow-compared`."""
    return (name.partition("-")[0] for name, phrases in entries.items() if phrases.within(text))


def _first(entries: dict[str, Phrases], text: str) -> str | None:
    return next(matching(entries, text), None)


def by_cues(clauses: list[Clause]) -> Found:
    """What is asked decides. Background counts only when nothing asked has a cue."""
    cued = [(name, clause) for clause in clauses if (name := _first(lexicon().cues, clause.text))]
    asked = [
        (name, clause)
        for name, clause in cued
        if clause.role == "asked" or (clause.role == "stated" and SPECIALIST_OF[name] == "advice")
    ]
    supposed = [clause for clause in clauses if clause.role == "supposed" and _is_about_a_device(clause)]
    if not asked and supposed:
        return [("what_if", supposed[0])]
    if any(name == "check" for name, _ in asked):
        # The steps of a typed order are not questions of their own.
        asked = [
            (name, each)
            for name, each in asked
            if name == "check" or lexicon().grammar["asking"].within(each.text)
        ]
    if not asked and any(
        each.role == "asked" and lexicon().hints["advise"].within(each.text) for each in clauses
    ):
        asked = [("advise", clauses[0])] if cued or any(each.mentions for each in clauses) else []
    found = asked or [(name, clause) for name, clause in cued if name == "weather"] or _from_background(cued)
    return _reconcile(found, clauses, bool(supposed))


def _is_about_a_device(clause: Clause) -> bool:
    words = lexicon()
    if words.cues["weather"].within(clause.text):
        return bool(clause.mentions)
    return bool(clause.mentions) or any(words.hints[name].within(clause.text) for name in ("what_if", "flow"))


def _from_background(cued: Found) -> Found:
    """Reporting a fault, an overload or finished work is a call for advice."""
    for _, clause in cued:
        for goal in ("restore", "fault"):
            if clause.role == "stated" and lexicon().hints[goal].within(clause.text):
                return [(goal, clause)]
    return cued[:1]


def _reconcile(found: Found, clauses: list[Clause], supposing: bool) -> Found:
    names = {name for name, _ in found}
    stormy = any(lexicon().cues["weather"].within(clause.text) for clause in clauses)
    advising = any(SPECIALIST_OF[name] == "advice" for name in names)
    kept: Found = []
    for name, clause in found:
        if name == "weather" and advising and _blames_the_weather(clause):
            continue
        at_stake = lexicon().at_stake.search(clause.text) and not supposing
        unnamed = not any(each.mentions for each in clauses)
        if stormy and ((name in ("outage", "flow") and at_stake) or (name == "outage" and unnamed)):
            name = "weather"
        elif supposing and name in ("flow", "supply", "outage"):
            name = "what_if"
        elif (advising and name in ("history", "tags") and not _wants_records(clause)) or (
            name == "operate" and names & {"what_if", "outage"} and "check" not in names
        ):
            continue
        kept.append((name, clause))
    return kept


def _blames_the_weather(clause: Clause) -> bool:
    """As in "Line 5 came down in the wind, isolate it"."""
    words = lexicon()
    return words.hints["fault"].within(clause.text) and not words.grammar["asking"].within(clause.text)


def _wants_records(clause: Clause) -> bool:
    """Not so in "isolate it, cable repair" or "I need it dead and earthed"."""
    return any(lexicon().grammar[sign].within(clause.text) for sign in ("asking", "recalling"))


def by_hints(clauses: list[Clause]) -> Found:
    text = whole(clauses)
    name = _first(lexicon().hints, text)
    if name is None and any(clause.mentions for clause in clauses) and not strange_words(clauses):
        name = "facts"
    return [(name, clauses[0])] if name else []


def make_tasks(found: Found, clauses: list[Clause], question: str) -> list[Task]:
    """A turn offers one order, so all calls for advice become one task."""
    tasks = [Task(name, _naming_words(name, clause, clauses)) for name, clause in found]
    advice = [task for task in tasks if SPECIALIST_OF[task.name] == "advice"]
    if not advice:
        return tasks
    goal = _goal({task.name for task in advice}, clauses)
    if goal == "orders":
        return [Task(goal, question)]
    text = next((task.text for task in advice if task.name == goal), advice[0].text)
    if goal in ("check", "operate"):
        others = [clause for name, clause in found if SPECIALIST_OF[name] != "advice"]
        own = ", ".join(clause.wording for clause in clauses if clause not in others)
        text = own if others else question
    return [
        Task(goal, text) if task is advice[0] else task
        for task in tasks
        if task is advice[0] or task not in advice
    ]


def _goal(asked: set[str], clauses: list[Clause]) -> str:
    words, text = lexicon(), whole(clauses)
    for typed in ("orders", "check"):
        if typed in asked:
            return typed
    only_switches = text.count("SW") > 1 and "DEV" not in text
    if only_switches or ("operate" in asked and (asked <= {"operate", "advise"} or "SW" in text)):
        return "operate"
    repaired = any(
        words.grammar["finished"].within(each.text) for each in clauses if not each.text.startswith("while")
    )
    faulted = "fault" in asked or words.hints["fault"].within(text)
    if repaired and "isolate" not in asked:
        return "restore"
    if faulted and "relieve" not in asked:
        return "fault"
    if stated := next((goal for goal in ("isolate", "relieve", "restore") if goal in asked), None):
        return stated
    if words.grammar["strained"].within(text):
        return "relieve"
    return (
        "isolate"
        if "DEV" in text and (words.cues["history"].within(text) or words.hints["isolate"].within(text))
        else "advise"
    )


def _naming_words(name: str, clause: Clause, clauses: list[Clause]) -> str:
    """A task's own clause, with the devices that it shares with its neighbours."""
    at = clauses.index(clause)
    if name == "what_if":
        chosen = [each for each in clauses if each.role != "asked" or each is clause]
        chosen += [each for each in clauses if lexicon().cues["operate"].within(each.text)]
    else:
        chosen = [clause]
    # "Line 3 and Line 4": a clause that is nothing but a device belongs to the one before it.
    for following in clauses[at + 1 :]:
        if not following.mentions or _first(lexicon().cues, following.text):
            break
        if len(WORD.findall(following.text)) <= 3 and following.role == "asked":
            chosen.append(following)
    if not any(each.mentions for each in chosen):
        chosen += [each for each in [*reversed(clauses[:at]), *clauses[at:]] if each.mentions][:1]
    return ", ".join(each.wording for each in clauses if each in chosen)
