"""The examples of docs/own-graphs.md, served as a user would serve them."""

import re
import subprocess
import sys

import pytest

from tests.support.model import Failure, FakeModel, ToolCalls
from tests.support.server import ROOT, Server, eventually

PAGE = (ROOT / "docs/own-graphs.md").read_text(encoding="utf-8")
FILES = {name: code for code, name in re.findall(r"(?s)```python\n(# (\w+\.py)\n.*?)```", PAGE)}
FILES["langgraph.json"] = re.search(r"(?s)```json\n(.*?)```", PAGE)[1]


def project(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def endpoint():
    with FakeModel() as started:
        yield started


@pytest.fixture(scope="module")
def own(tmp_path_factory, endpoint):
    with Server(project(tmp_path_factory.mktemp("own")), **endpoint.env) as started:
        yield started


@pytest.fixture
def refunded(own):
    log = own.folder / "refunds.log"
    log.write_text("")
    return lambda: sorted(log.read_text().splitlines())


def refunds(*orders):
    return ToolCalls([("refund", {"order": order, "percent": 50}) for order in orders])


def by_order(turn):
    return {question["tool_calls"][0]["args"]["order"]: question for question in turn.questions}


def tool_replies(call):
    return [message["content"] for message in call.body["messages"] if message["role"] == "tool"]


def test_the_first_example_is_short_and_acts_once(own, refunded):
    assert len(FILES["refunds.py"].splitlines()) < 40
    chat = own.chat("refunds")
    assert chat.say("A1").question["kind"] == "choice"
    question = chat.answer("50").question
    assert question["tool_calls"] == [{"name": "refund", "args": {"order": "A1", "percent": 50}}]
    assert (own.owner.request(question)["status"], refunded()) == ("open", [])
    question = chat.answer({"approved": True, "edited": {"order": "A1", "percent": 20}}, question).question
    turn = chat.answer(True, question)
    assert (turn.status, turn.text) == ("done", "Refunded 20% of A1.")
    assert chat.try_answer(True, question).status_code == 409
    assert refunded() == ["A1 20"]


def test_three_tool_calls_are_three_questions(own, endpoint, refunded):
    endpoint.script(refunds("A", "B", "C"), refunds("B"), "Two are refunded.")
    chat = own.chat("desk")
    asked = by_order(chat.say("Refund half of A, B and C"))
    chat.answer(True, asked["C"])
    chat.answer({"approved": False, "comment": "B was a gift"}, asked["B"])
    turn = chat.answer(True, asked["A"])
    assert (turn.status, turn.text, turn.questions) == ("rejected", "Two are refunded.", [])
    assert refunded() == ["A 50", "C 50"]
    assert "B was a gift" in tool_replies(endpoint.calls[1])[1]
    assert "not asked again" in tool_replies(endpoint.calls[2])[-1]
    kinds = [event["type"] for event in own.owner.events(turn["trace_id"])]
    assert (kinds[0], kinds[-1], kinds.count("model_call"), kinds.count("effect")) == (
        "query",
        "answer",
        3,
        2,
    )
    assert len([message for message in turn["messages"] if message["content"] == turn.text]) == 1


def test_a_new_message_closes_open_calls_with_what_became_of_them(own, endpoint, refunded):
    endpoint.script(refunds("A", "B"), "Fine.")
    chat = own.chat("desk")
    asked = by_order(chat.say("Refund A and B"))
    chat.answer(True, asked["B"])
    assert chat.say("Never mind").status == "done"
    roles = [message["role"] for message in endpoint.calls[1].body["messages"]]
    assert roles == ["user", "assistant", "tool", "tool", "user"]
    withdrawn, done = sorted(tool_replies(endpoint.calls[1]), key=lambda text: "withdrawn" not in text)
    assert "Nothing was done" in withdrawn
    assert "Refunded 50% of B" in done
    assert refunded() == ["B 50"]


def test_faults_of_tools_reach_the_model_and_the_record(own, endpoint, refunded):
    calls = [("order_total", {"order": "A1"}), ("order_total", {"order": "Z"}), ("refund", {"order": "A1"})]
    endpoint.script(ToolCalls(calls), "It cost 40.")
    turn = own.chat("desk").say("What did A1 cost?")
    total, missing, invalid = tool_replies(endpoint.calls[1])
    assert (total, "KeyError" in missing, "percent" in invalid) == ("40.0", True, True)
    assert [len(own.owner.events(turn["trace_id"], kind)) for kind in ("tool_end", "tool_error")] == [1, 1]


def test_an_agent_ends_its_turn_when_the_model_fails_or_loops(own, endpoint):
    endpoint.script(Failure(400))
    assert own.chat("desk").say("Hello").result["code"] == "model_failed"
    endpoint.reset()
    endpoint.respond = lambda call: ToolCalls([("order_total", {"order": "A1"})])
    turn = own.chat("desk").say("Hello")
    assert (turn.status, turn.result["code"], len(endpoint.calls)) == ("failed", "budget_spent", 20)


def test_questions_expire_in_agents_and_in_specialists(tmp_path, endpoint):
    endpoint.script(refunds("A"))
    with Server(project(tmp_path), SIGNOFF_APPROVAL_TTL=1, **endpoint.env) as server:
        agent, assistant = server.chat("desk"), server.chat("assistant")
        agent.say("Refund A")
        assistant.say('What is 2 + 2? Email a@example.com with subject "S" and body "B"')
        eventually(lambda: agent.state().status and assistant.state().status)
        assert (agent.finished().status, len(endpoint.calls)) == ("expired", 1)
        turn = assistant.finished()
        assert (turn.status, turn.result["parts"]["math"]["value"]) == ("expired", 4)


def test_specialists_join_the_assistant(own, endpoint, refunded):
    endpoint.script({"steps": [{"specialist": "refunds", "request": "x", "after": False}]})
    chat = own.chat("assistant")
    turn = chat.say("Who is on call, and what is 6 * 7?")
    assert (turn.result["route"], turn.result["parts"]["on_call"]["crew"]) == (["on_call", "math"], "B")
    chat.say("A2")
    assert chat.answer(True, chat.answer("100").question).result["route"] == ["refunds"]
    assert refunded() == ["A2 100"]


def test_graphs_are_printed(own):
    assert "handle" in own.cli("graph", "refunds", "--ascii").stdout
    assert "subgraph dispatch" in own.cli("graph", "assistant", "--xray").stdout
    assert "Choose from" in own.cli("graph", "nope", check=False).stderr


def test_the_page_on_testing_tests_the_first_example(tmp_path):
    page = (ROOT / "docs/testing.md").read_text(encoding="utf-8")
    (project(tmp_path) / "test_refunds.py").write_text(re.search(r"(?s)```python\n(.*?)```", page)[1])
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_the_api_is_not_loaded_until_it_is_used():
    code = "import sys, signoff.cli; from signoff import errors; assert 'langgraph' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
