"""A second opinion on the cues: which labelled questions a question is like.

It is a softmax regression over words and word pairs, fitted on first use.
"""

import math
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from signoff.apps.grid.dispatch.routing.clauses import clauses_of, whole
from signoff.apps.grid.dispatch.routing.cues import matching
from signoff.apps.grid.dispatch.routing.examples import Example, read_examples
from signoff.apps.grid.dispatch.routing.lexicon import lexicon
from signoff.apps.grid.dispatch.routing.tasks import TASKS

LABELS = (*TASKS, "none")
PASSES, RATE, STEM = 8, 0.2, 6
# The cues were tuned on these same questions. Hiding some features keeps the fit from leaning on them alone.
HIDDEN_SHARE = 0.35
_TOKEN = re.compile(r"[A-Za-z]+|[一-鿿]")

Weights = dict[str, list[float]]


def _features(text: str) -> list[str]:
    stems = [token[:STEM] for token in _TOKEN.findall(text)]
    words = lexicon()
    sections = {"cue": words.cues, "hint": words.hints, "scope": words.scope}
    fired = [f"{section}:{name}" for section, entries in sections.items() for name in matching(entries, text)]
    return list(dict.fromkeys(["", *stems, *map(" ".join, pairwise(["^", *stems, "$"])), *fired]))


def _chances(rows: Sequence[list[float]]) -> list[float]:
    scores = [sum(column) for column in zip(*rows, strict=True)]
    odds = [math.exp(score - max(scores)) for score in scores]
    return [each / sum(odds) for each in odds]


def fit(examples: Sequence[Example]) -> Weights:
    weights: Weights = defaultdict(lambda: [0.0] * len(LABELS))
    lessons = [
        ([weights[name] for name in _features(whole(clauses_of(each.question)))], (each.route or ["none"])[0])
        for each in examples
        if len(each.route) <= 1
    ]
    chance = random.Random(0)
    for done in range(PASSES):
        chance.shuffle(lessons)
        for (bias, *rows), label in lessons:
            seen = [bias, *(row for row in rows if chance.random() > HIDDEN_SHARE)]
            for at, predicted in enumerate(_chances(seen)):
                if abs(error := (LABELS[at] == label) - predicted) > 0.01:
                    for row in seen:
                        row[at] += error * RATE * (1 - done / PASSES)
    return dict(weights)


@cache
def _weights() -> Weights:
    return fit(read_examples())


def likeness(text: str) -> dict[str, float]:
    """The chance of each specialist, and of `none`."""
    weights = _weights()
    return dict(
        zip(LABELS, _chances([weights[name] for name in _features(text) if name in weights]), strict=True)
    )
