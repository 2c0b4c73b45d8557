from pathlib import Path

import pytest

from tests.apps.documents.research.team import OIL, QUOTES
from tests.support.server import Server


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory, _endpoint):
    graphs = {"knowledge": f"{Path(__file__).with_name('knowledge.py')}:graph"}
    with Server(tmp_path_factory.mktemp("knowledge"), graphs=graphs, **_endpoint.env) as server:
        yield server


@pytest.mark.parametrize(
    ("given", "opening", "degraded"),
    [
        ({"quote": QUOTES[OIL], "answer": "Every 12 months."}, "Every 12 months. [1]", False),
        ({"quote": QUOTES[OIL], "answer": "Every 13 months."}, "**Digest", True),
        ({"quote": "Oil is sampled daily.", "answer": "Daily."}, "**Digest", True),
        ({"quote": "", "answer": ""}, "The sources do not answer this.", False),
        ("nonsense", "**Digest", True),
    ],
)
def test_one_call_gives_a_checked_answer_or_the_passages(knowledge, model, given, opening, degraded):
    model.script(given)
    turn = knowledge.chat("knowledge").say(OIL)
    assert turn.text.startswith(opening)
    assert (bool(turn["degraded"]), len(model.calls)) == (degraded, 1)


@pytest.mark.parametrize("question", ["Tell me a joke about cats and oil.", "What is 12 + 12?"])
def test_coverage_asks_no_model(knowledge, model, question):
    assert knowledge.chat("knowledge").say(question).text == "Not covered."
    assert model.calls == []
