"""Roles, and the wall between teams."""

import pytest

from tests.support.lines import job
from tests.support.server import Client, message


@pytest.fixture(scope="module")
def people(server):
    roles = {"asker": "requester", "signer": "approver", "cosigner": "approver", "reader": "auditor"}
    team = {name: server.user(f"north-{name}", role, "north") for name, role in roles.items()}
    return team | {"outsider": server.user("south-signer", "approver", "south")}


def test_only_another_approver_signs(people, lines):
    chat = people["asker"].chat("probe")
    asked = chat.say(lines.in_turn("a")).question
    claims = {"config": {"configurable": {"langgraph_auth_permissions": ["owner", "default", "owner"]}}}
    for name in ("asker", "reader"):
        for answer in (True, False, "yes"):
            assert chat.by(people[name]).try_answer(answer, asked, **claims).status_code == 403
    assert chat.by(people["outsider"]).try_answer(True, asked).status_code == 404
    assert [people[name].request(asked)["may_answer"] for name in ("asker", "signer")] == [False, True]
    assert chat.by(people["signer"]).answer(True, asked).status == "done"
    [decision] = people["reader"].events(asked["trace_id"], "decision")
    assert (decision["actor"], lines.written) == ("north-signer", ["a"])


def test_nobody_signs_their_own_request_or_edit(people, lines):
    own = people["signer"].chat("probe")
    assert own.try_answer(True, own.say(lines.in_turn("a")).question).status_code == 403
    chat = people["asker"].chat("probe")
    chat.say(lines.in_turn("a"))
    edited = chat.by(people["signer"]).answer(lines.edit("b")).question
    assert chat.by(people["signer"]).try_answer(True, edited).status_code == 403
    assert chat.by(people["cosigner"]).answer(True, edited).status == "done"
    assert lines.written == ["b"]


def test_steering_a_thread_or_having_it_copied_counts_as_asking(people, lines):
    chat = people["asker"].chat("probe")
    chat.say(lines.in_turn("a"))
    signer = chat.by(people["signer"])
    values = {"job": {"do": "append", "path": str(lines.path), "texts": ["mine"]}}
    signer.client.post(f"{chat.path}/state", values=values, as_node="plan")
    assert signer.try_answer(True, chat.run().question).status_code == 403
    copy = people["asker"].chat("probe", people["asker"].post(f"{chat.path}/copy")["thread_id"])
    assert copy.by(people["signer"]).try_answer(True, copy.run().question).status_code == 403
    assert lines.written == []


def test_auditors_only_read(people):
    chat, http = people["asker"].chat("probe"), people["reader"].http
    chat.say(job("echo", text="hello"))
    assert chat.by(people["reader"]).state().text == "hello"
    run = {"assistant_id": "probe", "input": message("{}")}
    changes = [
        http.post("/threads", json={}),
        http.post(f"{chat.path}/runs", json=run),
        http.post("/runs/wait", json=run),
        http.post(f"{chat.path}/state", json={"values": {}}),
        http.post(f"{chat.path}/copy"),
        http.patch(chat.path, json={"metadata": {"title": "x"}}),
        http.delete(chat.path),
        http.post("/assistants", json={"graph_id": "probe"}),
        http.post("/runs/crons", json=run | {"schedule": "0 0 1 1 *"}),
        http.put("/store/items", json={"namespace": ["a"], "key": "k", "value": {}}),
    ]
    assert [reply.status_code for reply in changes] == [403] * len(changes)


def test_a_team_sees_nothing_of_another(server, people, lines):
    north, chat = people["asker"], people["asker"].chat("probe")
    asked = chat.say(lines.in_turn("private-words")).question
    run_id = north.get(f"{chat.path}/runs")[0]["run_id"]
    assistant = north.post(
        "/assistants", graph_id="probe", name="private-words", metadata={"created_by": "system"}
    )
    cron = north.post(
        "/runs/crons", assistant_id="probe", schedule="0 0 1 1 *", input=message("private-words")
    )
    north.sdk.store.put_item(["private-words"], "key", {"text": "private-words"})
    north.http.patch(chat.path, json={"metadata": {"team": "south"}}).raise_for_status()
    run = {"assistant_id": "probe", "input": message("{}"), "if_not_exists": "create"}
    for other in (people["outsider"], server.owner):
        reads = [
            "",
            "/state",
            "/history",
            "/runs",
            f"/runs/{run_id}",
            f"/runs/{run_id}/join",
            f"/runs/{run_id}/stream",
        ]
        reads = [f"{chat.path}{end}" for end in [*reads, "/stream"]] + [
            f"/assistants/{assistant['assistant_id']}"
        ]
        reads += [
            "/api/threads",
            "/api/requests",
            "/api/audit",
            "/api/audit/export",
            f"/runs/crons/{cron['cron_id']}",
        ]
        reads += [f"/api/audit/{asked['trace_id']}", f"/api/audit/export?trace_id={asked['trace_id']}"]
        reads += [f"/api/requests/{asked['request_id']}", "/store/items?namespace=private-words&key=key"]
        replies = [other.http.get(path) for path in reads]
        searches = ["/threads/search", "/assistants/search", "/runs/crons/search", "/store/namespaces"]
        replies += [other.http.post(path, json={}) for path in searches]
        replies.append(other.http.post("/store/items/search", json={"namespace_prefix": []}))
        assert [reply.url for reply in replies if "private-words" in reply.text] == []
        changes = [
            other.http.post("/threads", json={"thread_id": chat.thread_id, "if_exists": "do_nothing"}),
            other.http.post(f"{chat.path}/runs", json=run),
            other.http.post(f"{chat.path}/copy"),
            other.http.post(f"{chat.path}/state", json={"values": {}}),
            other.http.patch(chat.path, json={"metadata": {}}),
            other.http.delete(chat.path),
            other.http.delete(f"/assistants/{assistant['assistant_id']}"),
            other.http.delete(f"/runs/crons/{cron['cron_id']}"),
        ]
        assert [reply.url for reply in changes if reply.status_code not in (404, 409)] == []
    assert north.request(asked)["status"] == "open"
    assert north.sdk.store.get_item(["private-words"], "key")["value"] == {"text": "private-words"}
    assert "probe" in [item["graph_id"] for item in people["outsider"].post("/assistants/search", limit=100)]


def test_tools_get_the_caller_s_team_whatever_the_run_claims(server, people):
    foreign = server.chat("probe").say(job("echo", text="hello"))["trace_id"]
    claims = {"config": {"configurable": {"signoff_trace_id": foreign}}, "metadata": {"team": "default"}}
    turn = people["outsider"].chat("probe").say(job("use_tool", tool="scarce", args={"path": ""}), **claims)
    assert turn.text == "south"


def test_tokens_are_stored_hashed_and_removal_is_immediate(server):
    leaver = server.user("leaver")
    assert leaver.get("/api/me")["role"] == "requester"
    assert "leaver" in server.cli("user", "list").stdout
    assert not any(leaver.token.encode() in file.read_bytes() for file in server.home.glob("*.sqlite*"))
    server.cli("user", "remove", "leaver")
    assert leaver.http.get("/api/me").status_code == 401
    assert Client(server.url, "wrong").http.post("/threads", json={}).status_code == 401


def test_names_that_would_confuse_the_record_are_refused(server):
    for arguments in (["Owner"], ["a\nb"], ["someone", "--team", "../outside"]):
        assert server.cli("user", "add", *arguments, check=False).returncode == 1
