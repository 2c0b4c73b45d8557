import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from signoff.apps.grid.dispatch.routing.commands import Command, read_command
from signoff.apps.grid.dispatch.routing.rules import plainly_for_dispatch, route_by_rules
from signoff.apps.grid.dispatch.specialists.outages import load_scale
from signoff.cli import main
from tests.support.model import Failure

VAGUE = "The fitters fancy a go at Line 5"


def test_the_labelled_set_is_routed_right():
    run = CliRunner().invoke(main, ["routing", "--by", "rules", "--at-least", "97", "--json"])
    assert run.exit_code == 0, run.output
    assert json.loads(run.stdout)["questions"] >= 300


def test_a_poor_score_or_a_bad_file_fails_the_command(tmp_path):
    file = tmp_path / "questions.txt"
    for content, complaint in (("weather Run N-1", "Fewer than 50%"), ("\nwether Any rain?", "line 2")):
        file.write_text(content)
        run = CliRunner().invoke(main, ["routing", str(file), "--by", "rules", "--at-least", "50"])
        assert run.exit_code == 1 and complaint in run.output


@pytest.mark.parametrize(
    ("question", "task"),
    [
        ("Draft the switching to repair Line 5", "isolate"),
        ("Line 5 tripped, restore the customers", "fault"),
        ("The fault on Line 5 is repaired, put it back", "restore"),
        ("Line 5 is overloaded, what should I do?", "relieve"),
        ("Line 29 has gone down. Get the customers back.", "fault"),
        ("Line 31 needs to come out for tree cutting", "isolate"),
        ("How can we keep everyone on while Line 82 is repaired?", "isolate"),
        ("Close Switch 14, open Switch 7", "operate"),
        ("What happens if I close Switch 14 and open Switch 7?", "what_if"),
        ("线路5检修完毕，恢复送电", "restore"),
        ("线路5故障，请隔离", "fault"),
        ("下一步是什么", "orders"),
        ("De-energise Line 40", "isolate"),
        ("de energize Line 40", "isolate"),
        ("Energise Line 40", "restore"),
        ("How do I get some load off Line 40?", "relieve"),
        ("Take the heat off Transformer 1", "relieve"),
        ("Line 5 tripped and locked out", "fault"),
        ("Is Switch 7 locked out?", "tags"),
    ],
)
def test_the_task_within_a_specialist(question, task):
    assert [each.name for each in route_by_rules(question).tasks] == [task]


@pytest.mark.parametrize(
    ("question", "plainly"),
    [
        ("Isolate Line 5", True),
        ("做一次N-1", True),
        ("Weather in Paris?", False),
        ("How many fuses are left?", False),
    ],
)
def test_what_the_assistant_hands_over(question, plainly):
    assert plainly_for_dispatch(question) is plainly


@pytest.mark.parametrize(
    ("message", "command"),
    [
        ("Confirm step 2 of SO-0007", Command("confirm", 7, 2)),
        ("order 3 step 12 is done.", Command("confirm", 3, 12)),
        ("第十二步已完成", Command("confirm", None, 12)),
        ("确认 SO-0001 第 1 步", Command("confirm", 1, 1)),
        ("cancel order 4: Crew delayed", Command("cancel", 4, reason="Crew delayed")),
        ("作废操作票4", Command("cancel", 4)),
        ("Put a tag on Switch 14, the handle is cracked", Command("tag")),
        ("给开关14挂牌", Command("tag")),
        ("remove the tag from switch 14", Command("untag")),
    ],
)
def test_commands(message, command):
    assert read_command(message) == command


@pytest.mark.parametrize(
    "message",
    [
        "step 2 is not done",
        "is step 2 done",
        "was step 2 of order 1 confirmed",
        "step 2 done?",
        "do not confirm step 2",
        "confirm step 2 and step 3",
        "第2步未完成",
        "第2步完成了吗",
        "don't cancel order 4",
        "cancel order 4, if it rains",
        "is there a tag on switch 14",
        "tag switch 14, open switch 7",
        "remove the tag from switch 14 if the crew is clear",
        "开关14挂牌了吗",
    ],
)
def test_what_only_looks_like_a_command_changes_nothing(message):
    assert read_command(message).verb == "show"


@pytest.mark.parametrize(
    ("text", "scale"),
    [("if load grows by 20%", 1.2), ("load drops to 40%", 0.4), ("负荷下降10%", 0.9), ("line 5 trips", None)],
)
def test_load_scale(text, scale):
    assert load_scale(text) == pytest.approx(scale)


WORDS = "line 5|SW|DEV|开关3|«|»| and |if |,|、|后|号|12|step |order |tag |isolate |十|\n|'s|İ|%"


@given(st.lists(st.sampled_from(WORDS.split("|")) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_is_routed(text):
    routing = route_by_rules(text, {"and": "switch", "5": "bus", "tag": "line"})
    assert not (routing.unsure and routing.tasks)
    assert read_command(text).verb in ("show", "confirm", "cancel", "tag", "untag")


@pytest.mark.parametrize("piece", ["1", "1 ", "十", "line 1, ", "停跳", "confirm"])
def test_long_repetition_does_not_stall_the_patterns(piece):
    assert route_by_rules(piece * 9000).route in ([], ["equipment"], ["topology"], ["advice"])
    assert read_command(f"step 1 {piece * 50}x").verb == "show"


def test_a_plain_question_calls_no_model(model_server, model):
    turn = model_server.chat("dispatch").say("What feeds Bus 40?")
    assert (turn.result["route"], turn.result["routed_by"], model.calls) == (["topology"], "rules", [])


def test_a_model_takes_the_rest_within_its_budget(model_server, model):
    model.script({"specialist": "advice", "also": []})
    chat = model_server.chat("dispatch")
    chat.say("What is Line 6?")
    turn = chat.say(VAGUE + " really" * 2000)
    assert (turn.question["kind"], turn.result["routed_by"]) == ("switching_order", "model")
    (call,) = model.calls
    assert "Line 6" not in json.dumps(call.body)
    assert model_server.owner.events(turn["trace_id"], "model_call")[0]["data"]["total_tokens"] < 1500


def test_a_model_cannot_turn_away_a_named_device(model_server, model):
    model.script({"specialist": "unrelated"})
    assert model_server.chat("dispatch").say(VAGUE).question["kind"] == "choice"


def test_rules_are_the_fallback_and_say_so(model_server, model):
    model.script(Failure(400))
    turn = model_server.chat("dispatch").say("What condition is Line 5 in?")
    assert turn.result["route"] == ["equipment"] and "rules" in turn["degraded"][0]


def test_the_command_scores_a_model(model_server, model, tmp_path):
    model.script({"specialist": "weather"}, {"specialist": "unrelated"}, "no json")
    (file := tmp_path / "questions.txt").write_text("weather Rain?\ntopology Run N-1\nnone Hello")
    report = json.loads(model_server.cli("routing", file, "--json").stdout)
    assert [report[key] for key in ("by", "right", "wrong", "failed")] == ["model", 1, 1, 1]


def test_without_a_model_doubt_is_a_choice(team):
    chat = team.chat()
    assert chat.say(VAGUE).question["kind"] == "choice"
    turn = chat.answer("topology")
    assert (turn.result["route"], turn.result["routed_by"], turn["degraded"]) == (["topology"], "person", [])
