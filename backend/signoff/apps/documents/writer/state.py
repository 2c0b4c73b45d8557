"""The state of one writing turn."""

from typing import Annotated

from typing_extensions import TypedDict

from signoff.apps.documents.authoring.review import ReviewState, merge
from signoff.apps.documents.research.researcher import Findings


class Part(TypedDict):
    heading: str
    points: list[str]


class Outline(TypedDict):
    title: str
    style: str
    sections: list[Part]


class State(ReviewState, Findings):
    background: str | None  # what the sources have on the task; None when they are not drawn on
    outline: Outline | None
    lacking: str  # why the writer sent the outline back
    texts: Annotated[dict[str, str], merge]  # by the section's number, so that they keep their order
    unresolved: list[str]


class SectionTask(TypedDict):
    number: int
    brief: str
