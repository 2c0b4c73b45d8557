"""The state of one research turn."""

from typing import Literal

from typing_extensions import TypedDict

from signoff.apps.documents.authoring.review import ReviewState
from signoff.apps.documents.research.researcher import Findings

Stage = Literal["planned", "researched", "miscited", "drafted", "faulted", "passed", "stuck"]


class Claim(TypedDict):
    heading: str
    text: str
    sources: list[int]  # numbers in the evidence
    verified: bool


class Attempt(TypedDict):
    claims: list[Claim]
    removed: int  # claims that cited nothing real
    faults: list[str]  # the critic's, of this draft or else of the last that it saw


class State(ReviewState, Findings):
    stage: Stage
    plan: list[str]
    attempts: list[Attempt]  # one for each draft
