"""`research` with a scripted model."""

import threading

import pytest

from tests.apps.documents.research.team import (
    BROAD,
    FUSES,
    OIL,
    QUOTES,
    WIND,
    direction,
    path,
    report,
    shapes,
    team,
)
from tests.support.model import Failure
from tests.support.server import Server, eventually

NEVER = {"passed": False, "faults": ["The cost is not given."]}


@pytest.fixture
def chat(model_server):
    return model_server.chat("research")


def test_a_simple_question_needs_no_plan_and_no_supervisor_call(chat, model):
    model.respond = team()
    turn = chat.say(OIL)
    assert shapes(model) == ["Quotes", "Report", "Critique"]
    assert (turn.status, turn["degraded"]) == ("done", [])
    assert path(turn) == ["researcher", "writer", "critic", "report"]
    [source] = turn.result["sources"]
    assert source["location"] == "transformer-maintenance.md, line 9"
    assert source["quote"].startswith(QUOTES[OIL]) and source["quote"] in source["passage"]
    assert turn.text.startswith(f"{source['quote']} [1]\n\n## Sources")


def test_an_edited_plan_runs_in_parallel_each_direction_with_its_own_context(chat, model):
    together, respond = threading.Barrier(3, timeout=30), team(Plan={"directions": [OIL, "Birds?"]})
    model.respond = lambda call: (call.shape == "Quotes" and together.wait(), respond(call))[1]
    question = chat.say(BROAD).question
    assert (question["kind"], question["initial_text"]) == ("text_edit", f"{OIL}\nBirds?")
    assert chat.answer(" \n").question["kind"] == "validation_error"
    turn = chat.answer(f"1. {FUSES}\r\n\r\n- {OIL}\n{WIND}\nWho painted the Mona Lisa?")
    assert [source["document"] for source in turn.result["sources"]] == [
        "spare-parts.txt",
        "transformer-maintenance.md",
        "storm-response.md",
    ]
    assert "The sources do not answer: Who painted the Mona Lisa?" in turn.text
    for call in model.calls[1:4]:
        assert [asked for asked in QUOTES if asked in call.user] == [direction(call)]

    model.respond = team(Plan={"directions": [WIND]})
    again = chat.say("And wind?")
    assert (len(again.result["sources"]), len(again.result["decisions"])) == (1, 4)


def test_invented_quotes_and_citations_are_caught(chat, model):
    model.respond = team(
        Quotes={"quotes": [QUOTES[OIL], "Oil is replaced with honey every week."]},
        Report=report(
            ("Transformer oil is sampled every 12 months [7].", [1, 9]),
            ("Honey is best.", [2]),
            ("Nobody checks.", []),
            ("Transformer oil is sampled every 99 months.", [1]),
        ),
    )
    turn = chat.say(OIL)
    assert turn.text.startswith(
        "Transformer oil is sampled every 12 months. [1] "
        "Transformer oil is sampled every 99 months. [1] **(unverified)**\n"
    )
    assert "oney" not in turn.text and "Nobody" not in turn.text
    assert "citing no real source: 2" in turn.text and "thrown out (1" in turn.text
    assert len(turn.result["sources"]) == 1
    assert shapes(model) == ["Quotes", "Report", "Report", "Report"]
    assert "do not have the figure 99" in model.calls[-1].user


def test_a_critic_that_never_passes_ends_at_the_cap(chat, model):
    model.respond = team(Critique=NEVER)
    turn = chat.say(OIL)
    assert shapes(model).count("Report") == len(turn.result["drafts"]) == 3
    assert "## Unresolved\n\n- The cost is not given." in turn.text
    assert (turn.status, turn["degraded"]) == ("done", ["The review stopped at its cap of 3 rounds."])


def test_the_token_cap_ends_the_work(chat, model):
    model.respond = team(Critique=NEVER | {"padding": "word" * 100_000})
    turn = chat.say(OIL)
    assert shapes(model) == ["Quotes", "Report", "Critique"]
    assert "tokens" in turn["degraded"][0] and "The cost is not given." in turn.text


def test_the_supervisor_can_ask_for_more_research(chat, model):
    verdicts = iter([NEVER, {"passed": True, "faults": []}])
    model.respond = team(Critique=lambda _: next(verdicts), Step={"next": "researcher", "search": WIND})
    turn = chat.say(OIL)
    assert path(turn) == ["researcher", "writer", "critic"] * 2 + ["report"]
    assert len(turn.result["sources"]) == 2 and "Unresolved" not in turn.text


@pytest.mark.parametrize(
    "nonsense",
    [
        "banana",
        {"next": "delete_everything", "search": ""},
        {"next": "researcher", "search": OIL},
        Failure(400),
    ],
)
def test_nonsense_from_the_supervisor_ends_safely(chat, model, nonsense):
    model.respond = team(Critique=NEVER, Step=nonsense)
    turn = chat.say(OIL)
    assert turn.status == "done" and turn.result["sources"]
    assert shapes(model).count("Quotes") == 1
    assert any("chosen by rule" in reason for reason in turn["degraded"])


def test_a_model_that_only_fails_leaves_a_digest(chat, model):
    turn = chat.say("Research transformer oil sampling.")
    assert turn.status == "done" and turn.text.startswith("**Digest") and turn["degraded"]
    assert turn.result["sources"][0]["document"] == "transformer-maintenance.md"


@pytest.mark.parametrize("member", [{"Quotes": {"quotes": []}}, {"Report": {"sections": []}}])
def test_passages_that_do_not_answer_give_no_report(chat, model, member):
    model.respond = team(**member)
    turn = chat.say(OIL)
    assert (turn.text, turn.result["sources"]) == ("The sources do not answer this.", [])


def test_a_crash_does_not_redo_finished_directions(tmp_path, model):
    crashed, respond = threading.Event(), team()
    model.respond = lambda call: (WIND in call.user and crashed.wait(60), respond(call))[1]
    with Server(tmp_path, **model.env) as server:
        chat = server.chat("research")
        question = chat.say(BROAD).question
        chat.try_answer(question["initial_text"], question, endpoint="runs").raise_for_status()

        def finished():
            tasks = server.owner.get(f"{chat.path}/state")["tasks"]
            return sum(task["name"] == "researcher" and bool(task["result"]) for task in tasks)

        eventually(lambda: finished() == 2 and len(model.calls) == 4)
        server.kill()
        crashed.set()
        server.start()
        turn = chat.finished()
    assert len(turn.result["sources"]) == 3
    asked = [direction(call) for call in model.calls if call.shape == "Quotes"]
    assert sorted(asked) == sorted([OIL, FUSES, WIND, WIND])


def test_a_rewrite_that_loses_a_direction_is_not_the_one_reported(chat, model):
    whole, part = report((QUOTES[OIL], [1]), (QUOTES[WIND], [2])), report((QUOTES[OIL], [1]))
    drafts = iter([whole, part, part])
    model.respond = team(Critique=NEVER, Report=lambda _: next(drafts))
    chat.say(BROAD)
    turn = chat.answer(f"{OIL}\n{WIND}\n{FUSES}")
    assert f"{QUOTES[WIND]} [2]" in turn.text
    assert f"The report leaves out: {FUSES}" in turn.text
