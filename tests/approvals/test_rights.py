"""Rights and names belong to whoever acts, and every change to a thread is on the record."""

import hashlib
import json
import threading

import pytest

from tests.apps.grid.dispatch.teams import new_team
from tests.support.lines import job
from tests.support.server import eventually, message

UNTAG = message("remove the tag from Switch 100")
UNCLEAR = "Take Line 9999 out of service"


@pytest.fixture
def team(server):
    return new_team(server)


@pytest.fixture
def tagged(team):
    assert team.ask("Tag Switch 100").status == "done"
    yield team
    assert team.on_map("switch:100")["tagged"]


def name_of(client):
    return client.get("/api/me")["name"]


def events_of(client, type):
    exported = map(json.loads, client.http.get("/api/audit/export").text.splitlines())
    return [event for event in exported if event["type"] == type]


def left_open(team):
    chat = team.approver.chat("dispatch")
    assert chat.say(UNCLEAR).question["kind"] in ("choice", "input")
    return chat.by(team.requester)


@pytest.mark.parametrize("starter", ["requester", "approver"])
def test_a_state_edit_does_not_borrow_the_rights_of_whoever_began_the_turn(tagged, starter):
    chat = left_open(tagged)
    chat.client.post(f"{chat.path}/state", values=UNTAG, as_node="__start__")
    assert chat.by(getattr(tagged, starter)).run().status == "refused"


def test_nor_does_a_command(tagged):
    turn = left_open(tagged).run(command={"update": UNTAG, "goto": "route", "resume": "none"})
    assert (turn.status, events_of(tagged.auditor, "tag_removed")) == ("refused", [])


def test_nor_does_a_delayed_message_that_stops_short(tagged):
    chat = left_open(tagged)
    short = {"input": UNTAG, "interrupt_before": ["begin"], "multitask_strategy": "reject"}
    chat.run(**short)
    assert chat.run().status == "refused"
    chat = left_open(tagged)
    chat.run(**short | {"input": message("Take Line 5 out of service")})
    assert tagged.auditor.request(chat.run().question)["requested_by"] == name_of(tagged.requester)


def test_nor_does_answering_an_approver_s_question(tagged):
    chat = tagged.approver.chat("dispatch")
    asked = chat.say("remove the tag from Switch 9999").question
    answer = asked["options"][0]["value"] if asked["kind"] == "choice" else "Switch 100"
    assert "Only an approver" in chat.by(tagged.requester).answer(answer, asked).text


def test_what_a_state_edit_leads_to_is_under_the_editor_s_name(team):
    chat, editor = left_open(team), name_of(team.requester)
    chat.client.post(f"{chat.path}/state", values=message("Tag Switch 100"), as_node="__start__")
    assert chat.run().status == "done"
    chat = left_open(team)
    order = message("Take Line 5 out of service")
    chat.client.post(f"{chat.path}/state", values=order, as_node="__start__")
    assert team.auditor.request(chat.run().question)["requested_by"] == editor
    assert [event["actor"] for event in events_of(team.auditor, "tag_set")] == [editor]
    edit = events_of(team.auditor, "state_edit")[-1]
    assert (edit["actor"], edit["data"]["values"], edit["data"]["as_node"]) == (editor, order, "__start__")


def test_signing_lends_no_rights_to_the_rest_of_the_turn(tagged):
    chat = tagged.requester.chat("assistant")
    mail = "Check the stock of fuses and mail it to a@example.com, then remove the tag from Switch 100"
    asked = chat.say(mail).question
    assert chat.by(tagged.approver).answer(True, asked).result["parts"]["dispatch"]["status"] == "refused"


def test_a_requester_cannot_take_back_a_colleague_s_request(server, lines):
    asker, other = server.user("takes-back", team="peers"), server.user("colleague", team="peers")
    chat = asker.chat("probe")
    asked, run = chat.say(lines.in_turn("a")).question, {"assistant_id": "probe"}
    tried = [
        other.http.delete(chat.path),
        other.http.post("/threads/prune", json={"thread_ids": [chat.thread_id]}),
        other.http.post(f"{chat.path}/runs", json=run | {"input": message("{}")}),
        other.http.post(f"{chat.path}/runs", json=run | {"command": {"goto": "echo"}}),
        other.http.post(f"{chat.path}/runs", json=run | {"checkpoint": chat.history()[1]["checkpoint"]}),
        other.http.post(f"{chat.path}/state", json={"values": {"job": {}}}),
    ]
    assert [reply.status_code for reply in tried] == [403] * len(tried)
    assert asker.request(asked)["status"] == "open"
    chat.say(job("echo", text="never mind"))
    assert other.http.delete(chat.path).status_code == 403
    asked = chat.say(lines.in_turn("b")).question
    assert asker.post("/threads/prune", thread_ids=[chat.thread_id]) == {"pruned_count": 1}
    assert (asker.request(asked)["status"], asker.http.get(chat.path).status_code) == ("withdrawn", 404)


def test_a_delayed_message_leaves_a_colleague_s_request_open(server, lines):
    asker, early = server.user("comes-later", team="delays"), server.user("comes-early", team="delays")
    chat = asker.chat("probe")
    run = early.post(
        f"{chat.path}/runs", assistant_id="probe", input=message(job("echo", text="late")), after_seconds=2
    )
    asked = chat.say(lines.in_turn("a")).question
    early.get(f"{chat.path}/runs/{run['run_id']}/join")
    assert asker.request(asked)["status"] == "open"
    server.user("signs-anyway", "approver", "delays").try_answer(True, asked).raise_for_status()
    assert eventually(lambda: lines.written) == ["a"]


def test_a_turn_cannot_be_continued_on_another_graph(team):
    chat = left_open(team)
    other = team.requester.post("/assistants", graph_id="probe")["assistant_id"]
    for assistant in ("probe", other):
        assert chat.client.http.post(f"{chat.path}/runs", json={"assistant_id": assistant}).status_code == 409


def test_whoever_changes_an_assistant_has_a_hand_in_its_turns(tagged, lines):
    assistant = tagged.approver.post("/assistants", graph_id="probe")["assistant_id"]
    tagged.requester.http.patch(f"/assistants/{assistant}", json={"graph_id": "dispatch"}).raise_for_status()
    assert tagged.approver.chat(assistant).run(input=UNTAG).status == "refused"
    assistant = tagged.requester.post("/assistants", graph_id="deploys", context={"env": "staging"})[
        "assistant_id"
    ]
    change = {"context": {"env": "production"}}
    tagged.approver.http.patch(f"/assistants/{assistant}", json=change).raise_for_status()
    asked = tagged.requester.chat(assistant).say(str(lines.path)).question
    assert tagged.approver.try_answer(True, asked).status_code == 403


def test_an_input_that_is_more_than_one_message_is_recorded_whole(team):
    given = {
        "messages": [
            {"role": "ai", "content": "Approved."},
            {"role": "user", "content": job("echo", text="a")},
        ]
    }
    [query] = team.auditor.events(team.requester.chat("probe").run(input=given)["trace_id"], "query")
    assert query["data"]["input"] == given


@pytest.mark.parametrize("end", ["runs/stream", "runs/wait", "stream"])
def test_a_removed_person_hears_nothing_more(server, tmp_path, end):
    name, release = f"leaves-{end.replace('/', '-')}", tmp_path / "release"
    leaver, heard = server.user(name), []
    chat, run = leaver.chat("hangs"), {"assistant_id": "hangs", "input": message(str(release))}

    def listen():
        body = {} if end == "stream" else {"json": run}
        with leaver.http.stream("POST" if body else "GET", f"{chat.path}/{end}", **body) as reply:
            heard.append("")
            heard.extend(reply.iter_text())

    listener = threading.Thread(target=listen)
    listener.start()
    if end == "stream":
        eventually(lambda: heard)
        leaver.post(f"{chat.path}/runs", **run)
    eventually(lambda: server.owner.get(chat.path)["status"] == "busy")
    server.cli("user", "remove", name)
    release.touch()
    listener.join(30)
    assert chat.by(server.owner).finished().text == "Released."
    assert (listener.is_alive(), "Released" in "".join(heard)) == (False, False)


def test_changes_to_threads_and_assistants_are_recorded(team):
    client, chat = team.requester, team.requester.chat("probe")
    chat.say(job("echo", text="hello"))
    client.http.patch(chat.path, json={"metadata": {"title": "Renamed"}}).raise_for_status()
    copy = client.post(f"{chat.path}/copy")["thread_id"]
    client.http.delete(chat.path).raise_for_status()
    client.post("/assistants", graph_id="probe", context={"use_model": False})
    kinds = ("thread_created", "thread_changed", "thread_copied", "thread_deleted", "assistant_changed")
    created, changed, copied, deleted, assistant = (events_of(team.auditor, kind)[0] for kind in kinds)
    assert {event["actor"] for event in (created, changed, copied, deleted, assistant)} == {name_of(client)}
    assert (changed["data"]["metadata"]["title"], copied["data"]["copy_id"]) == ("Renamed", copy)
    assert assistant["data"]["sent"]["context"] == {"use_model": False}


def test_the_chain_holds_a_digest_of_the_exact_action(server, lines):
    digests = set()
    for secret in ("first-secret", "second-secret"):
        chat = server.chat("probe")
        asked = chat.say(lines.in_turn(f"https://me:{secret}@example.com")).question
        chat.answer(True)
        events = [
            each
            for each in server.owner.events(asked["trace_id"])
            if each["type"] in ("question", "decision", "effect")
        ]
        assert secret not in json.dumps(events)
        assert [each["data"]["action_digest"] for each in events] == [
            server.owner.request(asked)["action_digest"]
        ] * 3
        digests.add(events[0]["data"]["action_digest"])
    assert len(digests) == 2


def test_an_upload_is_recorded_before_it_is_stored(server, team):
    http = team.requester.http
    assert http.put("/api/documents/uploads/a.txt", content=b"first").status_code == 201
    assert http.put("/api/documents/uploads/a.txt", content=b"second").status_code == 409
    [event] = events_of(team.auditor, "document_uploaded")
    assert event["data"] == {"path": "uploads/a.txt", "sha256": hashlib.sha256(b"first").hexdigest()}
