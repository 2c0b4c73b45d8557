"""The state of one research turn."""

from typing import Literal

from typing_extensions import TypedDict

from signoff.graphs.authoring.review import ReviewState
from signoff.graphs.research.researcher import Findings

Stage = Literal["planned", "researched", "miscited", "drafted", "faulted", "passed", "stuck"]


class Claim(TypedDict):
    heading: str
    text: str
    sources: list[int]  # numbers in the evidence
    verified: bool


class State(ReviewState, Findings):
    stage: Stage
    plan: list[str]
    claims: list[Claim] | None  # of the latest draft; None before the first
    removed: int  # claims that it lost for citing nothing real
    unresolved: list[str]  # the critic's latest faults
