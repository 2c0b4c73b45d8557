import threading

import pytest

from tests.apps.documents.research.team import QUOTES, WIND, path, shapes
from tests.apps.documents.writer.team import HEADINGS, REQUEST, heading, outline, proof, team
from tests.support.model import Failure
from tests.support.server import eventually


@pytest.fixture
def chat(model_server):
    return model_server.chat("writer")


def accepted(chat, request=REQUEST):
    return chat.answer(chat.say(request).question["initial_text"])


def test_without_a_model_it_says_that_it_needs_one(server):
    turn = server.chat("writer").say(REQUEST)
    assert (turn.status, turn.questions) == ("refused", [])
    assert "needs a model" in turn.text and "SIGNOFF_MODEL" in turn.text


def test_sections_are_written_at_once_kept_in_order_and_edited_by_the_person(chat, model):
    together = threading.Barrier(3, timeout=30)

    def last_first(call):
        together.wait()
        later = HEADINGS[HEADINGS.index(heading(call)) + 1 :]
        eventually(lambda: all(c.ended for c in model.calls if not c.shape and heading(c) in later))
        assert "Style: playful" in call.user
        return f"# {heading(call)}\nAbout teh {heading(call)}."

    model.respond = team(prose=last_first)
    question = chat.say(REQUEST).question
    text = "# Picnic" + "".join(f"\n\n## {name}\n\nAbout the {name}." for name in HEADINGS)
    assert (question["kind"], question["initial_text"]) == ("text_edit", text)
    assert chat.answer("").question["kind"] == "validation_error"
    turn = chat.answer(f"{text} Bring cake.")
    assert (turn.status, turn.result["report"], turn["degraded"]) == ("done", f"{text} Bring cake.", [])
    assert [draft["by"] for draft in turn.result["drafts"]] == ["writer", "proofreader", "person"]
    assert "teh" in turn.result["drafts"][0]["text"]
    assert path(turn) == ["writer", "person", "finish"]
    assert len(chat.client.events(turn["trace_id"], "route")) == 3

    model.respond = team(Plan=outline("Short"))
    assert accepted(chat, "Make it shorter.").result["report"] == "# Picnic\n\n## Short\n\nAbout the Short."


@pytest.mark.parametrize(
    "member",
    [{"OutlineCheck": {"enough": False, "lacking": "The date."}}, {"Plan": outline("Bare", points=[])}],
)
def test_a_thin_outline_goes_back_twice_at_most(chat, model, member):
    model.respond = team(**member)
    turn = accepted(chat)
    assert path(turn) == ["planner", "planner", "writer", "person", "finish"]
    assert shapes(model).count("Plan") == 3
    assert "still lacks" in turn["degraded"][0]


def test_writing_and_proofreading_loop_three_times_at_most(chat, model):
    model.respond = team(Proof=proof(False, ["Too dull."]))
    question = chat.say(REQUEST).question
    assert "Too dull." in question["question"]
    turn = chat.answer(question["initial_text"])
    assert [draft["by"] for draft in turn.result["drafts"]] == ["writer", "proofreader"] * 3
    assert "Too dull." in model.calls[-2].user
    assert "Too dull." in turn.text and "Too dull." not in turn.result["report"]
    assert turn["degraded"] == ["The review stopped at its cap of 3 rounds."]


@pytest.mark.parametrize(
    "proofreader",
    [
        proof(revise=lambda _: "Ok."),
        {"issues": [], "revised_sections": ["Only one."], "ready": True},
        "nonsense",
    ],
)
def test_a_bad_proofreader_loses_no_text(chat, model, proofreader):
    model.respond = team(Proof=proofreader)
    assert accepted(chat).result["report"].count("About teh") == 3


def test_a_failed_section_is_marked(chat, model):
    model.respond = team(prose=lambda call: Failure(400) if heading(call) == "Where" else "Fine.")
    turn = accepted(chat)
    assert "## Where\n\n*This section could not be written.*" in turn.text
    assert "section 2" in turn["degraded"][0]


@pytest.mark.parametrize("member", [{"Plan": "nonsense"}, {"Plan": outline()}, {"prose": Failure(400)}])
def test_with_nothing_written_the_turn_fails(chat, model, member):
    model.respond = team(**member)
    turn = chat.say(REQUEST)
    assert (turn.status, turn.questions) == ("failed", [])


def test_it_draws_on_research_and_its_citations_are_checked(chat, model):
    model.respond = team(
        Plan=outline("Wind", points=["bucket truck work"]),
        Quotes={"quotes": [QUOTES[WIND]]},
        prose="Bucket truck work stops above 50 km/h [1]. It stops above 80 km/h. [1] "
        "Cats fly [4]. Be there at 11.\n\n1. Mind 50 km/h.",
    )
    turn = accepted(chat, "Write a notice on bucket truck work in wind, citing our documents.")
    assert QUOTES[WIND] in model.calls[0].user
    assert (
        "Bucket truck work stops above 50 km/h [1]. It stops above 80 km/h. [1] **(unverified)** "
        "Cats fly **(unverified)**. Be there at 11. **(unverified)**\n\n1. Mind 50 km/h.\n"
    ) in turn.text
    assert [source["quote"] for source in turn.result["sources"]] == [QUOTES[WIND]]


def test_the_models_markup_loads_nothing_and_code_is_left_alone(chat, model):
    code = "`a[0](x)`\n\n```\n# <b> rows[1]\n```"
    model.respond = team(Plan=outline("A"), prose=f"**Hi** ![x](http://example.org) <img src=x> {code}")
    assert accepted(chat).text.endswith(rf"**Hi** ![x]\(http://example.org) \<img src=x> {code}")
