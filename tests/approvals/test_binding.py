"""A signature covers the assistant, the context and the configuration, whoever resumes."""

import json

import pytest

from signoff.approvals.answering import record_answer
from signoff.ledger import requests, threads, transaction
from signoff.ledger.engine import open_ledger
from signoff.ledger.people import THE_OWNER
from tests.support.lines import DEPLOYS, job
from tests.support.model import ToolCalls
from tests.support.server import Chat, Server, eventually, message
from tests.support.web import QuietHandler, listening

PRODUCTION = {"context": {"env": "production"}}


@pytest.fixture(scope="module")
def people(server):
    return server.user("deployer", team="deploys"), server.user("releaser", "approver", "deploys")


@pytest.fixture(scope="module")
def second_signer(server):
    return server.user("auditing-releaser", "approver", "deploys")


def propose(client, lines, graph="deploys", **settings):
    assistant = client.post("/assistants", graph_id=graph, **settings)["assistant_id"]
    chat = client.chat(assistant)
    return chat, chat.say(str(lines.path)).question


def by_graph_id(chat, client, graph="deploys"):
    return Chat(client, graph, chat.thread_id)


def ended(chat):
    eventually(lambda: chat.client.get(chat.path)["status"] == "idle")
    return chat.state().text


def test_the_signer_sees_the_settings_and_the_inbox_runs_under_them(people, lines):
    asker, signer = people
    chat, asked = propose(asker, lines, context={"env": "staging"})
    assert asked["runs_with"] == {"assistant": chat.graph, "context": {"env": "staging"}}
    assert asker.try_answer(True, asked).status_code == 403
    answered = signer.try_answer({"approved": True, "comment": "Go."}, asked)
    assert (answered.status_code, answered.json()["decided_by"]) == (200, "releaser")
    assert (ended(chat), lines.written) == ("done in staging", ["staging,-,-,deployer"])
    assert asker.get(chat.path)["metadata"]["assistant_id"] == chat.graph
    assert signer.try_answer(True, asked).status_code == 409


@pytest.mark.parametrize(
    "other", [{}, PRODUCTION, {"config": {"configurable": {"env": "production", "region": "us"}}}]
)
def test_a_resume_cannot_change_them(people, second_signer, lines, other):
    asker, signer = people
    chat, asked = propose(asker, lines, config={"configurable": {"env": "staging", "region": "eu"}})
    assert asked["runs_with"]["configurable"] == {"region": "eu"}
    edit = {"approved": True, "edited": {"path": str(lines.path), "note": "edited"}}
    again = by_graph_id(chat, signer).run(command={"resume": edit}, **other).question
    assert again["runs_with"] == asked["runs_with"]
    assert (
        by_graph_id(chat, second_signer).run(command={"resume": {again["request_id"]: True}}, **other).text
        == "done in staging"
    )
    assert lines.written == ["staging,eu,-,deployer"]


@pytest.mark.parametrize("change", ["patch", "delete"])
def test_nor_can_a_change_to_the_assistant(people, lines, change):
    asker, signer = people
    chat, asked = propose(asker, lines, context={"env": "staging"})
    changed = {"config": {"configurable": {"env": "production", "region": "us"}}}
    asker.http.request(change, f"/assistants/{chat.graph}", json=changed).raise_for_status()
    signer.try_answer(True, asked).raise_for_status()
    assert (ended(chat), lines.written) == ("done in staging", ["staging,-,-,deployer"])


def test_a_default_is_shown_too_and_a_secret_is_kept_but_not_shown(people, lines):
    asker, signer = people
    chat = asker.chat("accounts")
    asked = chat.say(str(lines.path), context={"api_key": "not-for-the-signer"}).question
    assert asked["runs_with"] == {"context": {"env": "production", "api_key": "[hidden]"}}
    signer.try_answer(True, asked).raise_for_status()
    ended(chat)
    assert lines.written == ["production,-,not-for-the-signer,deployer"]
    assert "not-for-the-signer" not in json.dumps([signer.request(asked), signer.events(asked["trace_id"])])


def test_the_keeper_acts_under_them_when_no_run_comes(tmp_path, lines):
    with Server(tmp_path, graphs=DEPLOYS) as server:
        chat, asked = propose(server.owner, lines, context={"env": "staging"})
    ledger = open_ledger(server.home / "ledger.sqlite")
    with transaction(ledger) as db:
        record_answer(db, THE_OWNER, requests.find(db, asked["request_id"]), True)
        threads.remove(db, THE_OWNER, threads.find(db, chat.thread_id))
    ledger.dispose()
    with server:
        eventually(lambda: server.owner.request(asked)["status"] == "done")
    assert lines.written == ["staging,-,-,owner"]


def test_the_answer_route_replies_as_a_resume_does(server, people, lines):
    chat = server.chat("probe")
    size = chat.say(job("questions")).question
    assert people[1].try_answer("S", size).status_code == 404
    assert (
        server.owner.http.post(f"/api/requests/{size['request_id']}/answer", content="S").status_code == 422
    )
    for wrong in ("M", None, {}):
        refused = server.owner.try_answer(wrong, size).json()
        assert (refused["status"], refused["value"]["kind"]) == ("open", "validation_error")
    assert server.owner.try_answer("S", size).json()["status"] == "answered"
    eventually(lambda: [each["question"] for each in chat.state().questions] == ["Name?"])

    chat = server.chat("probe")
    asked = chat.say(lines.in_turn("a")).question
    assert server.owner.try_answer(False, asked).json()["status"] == "rejected"
    assert (chat.finished().status, lines.written) == ("rejected", [])
    asked = chat.say(lines.in_turn("a")).question
    server.owner.http.delete(chat.path)
    assert "the thread was deleted" in server.owner.try_answer(True, asked).json()["detail"]


class KeptAlive(QuietHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.send_response(204)
        self.end_headers()


def test_async_tools_can_share_a_client(server):
    with listening(KeptAlive) as url:
        for _ in range(3):
            chat = server.chat("fetches")
            chat.say(url)
            assert chat.answer(True).result == {"status": "done", "code": 204}


def test_a_failure_after_an_action_says_that_the_action_happened(server):
    with listening(KeptAlive) as url:
        chat = server.chat("breaks")
        chat.say(url)
        assert "fetch was approved by owner and was carried out" in chat.answer(True).text


def test_an_agent_with_no_thread_says_why_it_cannot_ask(model_server, model, lines):
    model.script(ToolCalls([("deploy", {"path": str(lines.path)})]))
    state = model_server.owner.post("/runs/wait", assistant_id="agent", input=message("Deploy it"))
    assert (state["result"]["status"], lines.written) == ("refused", [])
    assert "no thread to wait in" in state["messages"][-1]["content"]


@pytest.mark.parametrize(
    "text",
    ["UPDATE parts SET quantity = 1 WHERE id = 1", 'Email a@example.com with subject "S" and body "B"'],
)
def test_the_assistant_with_no_thread_says_so_too(server, text):
    state = server.owner.post("/runs/wait", assistant_id="assistant", input=message(text))
    assert (state["result"]["status"], "no thread" in state["messages"][-1]["content"]) == ("refused", True)


def test_a_schedule_asks_if_it_keeps_its_thread_and_runs_as_its_maker(server, lines):
    maker, colleague = server.user("scheduler", team="crons"), server.user("bystander", team="crons")
    forged = {
        "langgraph_auth_permissions": ["owner", "default", "owner"],
        "langgraph_auth_user": {"identity": "owner"},
    }
    cron = {"assistant_id": "probe", "schedule": "* * * * * *", "config": {"configurable": forged}}
    made = [
        maker.post("/runs/crons", **cron, input=message(lines.in_turn(ending)), on_run_completed=ending)
        for ending in ("keep", "delete")
    ]
    path = f"/runs/crons/{made[0]['cron_id']}"
    assert colleague.http.patch(path, json={"input": message("{}")}).status_code == 404
    maker.http.patch(path, json={"config": {"configurable": forged}}).raise_for_status()
    asked = eventually(lambda: maker.get("/api/requests")["items"])
    refused = eventually(lambda: maker.get("/api/audit", status="refused")["items"])
    for each in made:
        maker.http.delete(f"/runs/crons/{each['cron_id']}").raise_for_status()
    assert ({each["requested_by"] for each in asked}, refused[0]["user"]) == ({"scheduler"}, "scheduler")
    assert "no thread" in maker.events(refused[0]["trace_id"], "answer")[0]["data"]["text"]
