"""A data folder that the first release wrote opens whole, and its work is finished by today's code.

The tests share one folder for each kind of ledger, and those that only read it come first.
"""

import json

import pytest

from tests.support.server import eventually
from tests.upgrade.work import MAY_BE_ASKED_AFRESH, WAITING, usual_answer


def finish(chat, signer):
    """Answers until the turn ends. Gives its last state and every question that was answered."""
    turn, answered = chat.state(), []
    while turn.questions:
        assert len(answered) < 6, turn
        question = turn.questions[0]
        answered.append(question)
        answer = usual_answer(question)
        turn = (chat.by(signer) if answer is True else chat).answer(answer, question)
    return turn, answered


def by_id(questions):
    return {question["request_id"]: question for question in questions}


def lines_of(path):
    return sorted(path.read_text().splitlines())


@pytest.mark.parametrize("left", ["sqlite"], indirect=True)
def test_a_start_without_two_apps_names_them_and_leaves_their_work_alone(left):
    """The other tests then finish that work, with the apps back."""
    seen = left.without_apps
    assert all(f"The app {name} is switched off" in seen.log for name in ("grid", "documents"))
    assert not {"dispatch", "map", "research", "writer"} & set(seen.graphs)
    for refusal in seen.refusals:
        assert (refusal.status_code, "is switched off" in refusal.text) == (409, True), refusal.request
    assert seen.files_before == seen.files_after and seen.files_before
    assert seen.other_work == [[1]]


def test_people_teams_and_threads_are_as_they_were(left):
    server = left.server
    assert set(left.teams.split()) <= set(server.cli("team", "list").stdout.split())
    assert set(left.people.split()) <= set(server.cli("user", "list").stdout.split())
    roles = [client.get("/api/me")["role"] for client in (left.asker, left.signer, left.reader)]
    assert roles == ["requester", "approver", "auditor"]
    for client, before in zip((server.owner, left.asker), left.threads, strict=True):
        now = client.get("/api/threads", limit=1000)["items"]
        titles = [{item["thread_id"]: item["title"] for item in items} for items in (before, now)]
        assert titles[0].items() <= titles[1].items()


def test_uploads_assistants_schedules_and_store_items_are_kept(left):
    asker, owner = left.asker, left.server.owner
    found = eventually(lambda: asker.get("/api/documents/search", q="osprey")["items"])
    assert found[0]["quote"] == "Ospreys nest on pole 17."
    assert asker.get(f"/assistants/{left.assistant['assistant_id']}") == left.assistant
    assert [cron["cron_id"] for cron in asker.post("/runs/crons/search")] == [left.cron["cron_id"]]
    assert owner.post("/runs/crons/search") == []
    item = asker.get("/store/items", namespace="notes", key="north")
    assert item | {"namespace": None} == left.item | {"namespace": None}
    assert asker.get("/store/items", namespace=".".join(left.item["namespace"]), key="north") == item
    assert json.loads(asker.chat("notes").say("list").text) == ["north", "remembered"]
    assert json.loads(owner.chat("notes").say("list").text) == ["default"]
    assert "1 given to team north" in left.server.log.read_text()


@pytest.mark.parametrize("name", WAITING)
def test_a_waiting_question_is_still_open_and_its_turn_finishes(left, name):
    chat, asked = left.waiting[name]
    assert by_id(chat.state().questions) == by_id(asked)
    assert {left.reader.request(question)["status"] for question in asked} == {"open"}
    turn, answered = finish(chat, left.signer)
    assert turn.status == "done", turn.text
    expected = len(asked) + WAITING[name].then
    afresh = asked[0]["kind"] in MAY_BE_ASKED_AFRESH
    assert expected <= len(answered) <= expected + afresh
    assert chat.by(left.signer).try_answer(usual_answer(asked[0]), asked[0]).status_code == 409


def test_a_question_of_a_custom_assistant_and_a_plain_interrupt(left):
    assert finish(left.on_assistant, left.signer)[0].result["rows_changed"] == 1
    assert left.plain.answer("Ada").text == "Hello, Ada."


def test_settings_that_the_release_did_not_show_are_shown_and_kept(left):
    owner = left.server.owner
    for chat, asked in left.deploys:
        inbox = owner.chat("deploys", chat.thread_id)
        again = inbox.answer(True, asked).question
        assert again["runs_with"]["configurable"] == {"env": "staging"}
        assert inbox.answer(True, again).text == "staging"


def test_each_signed_action_has_happened_once(left):
    server = left.server
    for chat in (left.on_assistant, *(chat for chat, _ in left.waiting.values())):
        finish(chat, left.signer)
    refunded = ["A1 50", "A2 100", "A3 20", "B1 50", "B2 50", "Give C1 their money back 50"]
    assert lines_of(server.folder / "refunds.log") == refunded
    thousands = "SELECT quantity / 1000 FROM parts WHERE id <= 3 ORDER BY id"
    assert left.asker.chat("sql").say(thousands).result["rows"] == [[1], [2], [3]]
    mails = [path.read_text() for path in (server.home / "teams/north/outbox").glob("*.eml")]
    assert len(mails) == 2 and all("From: north@example.com" in mail for mail in mails)
    assert left.asker.get("/api/orders")["total"] == 2


def test_a_review_is_closed(left):
    left.signer.post(f"/api/requests/{left.review['request_id']}/review", comment="Seen")
    assert left.asker.get("/api/requests", kind="review", status="open")["total"] == 0


def test_unknown_outcomes_are_settled_and_never_run_again(left):
    owner = left.server.owner
    assert left.hanging.finished().status == "unknown"
    for question, happened, status in ((left.unknown, False, "failed"), (left.cut_off, True, "done")):
        assert owner.request(question)["status"] == "unknown"
        owner.post(f"/api/requests/{question['request_id']}/settle", happened=happened)
        assert owner.request(question)["status"] == status
    assert lines_of(left.server.folder / "transfers.log") == ["break", "hang"]


def test_a_run_that_was_cut_off_and_one_queued_behind_it_go_on(left):
    for run in left.runs:
        left.server.owner.get(f"{left.slow.path}/runs/{run['run_id']}/join")
    texts = [message["content"] for message in left.slow.state()["messages"]]
    assert texts == ["the first", "Went on with the first.", "the second", "Went on with the second."]


def test_an_order_in_progress_is_completed_and_a_tag_stays(left):
    owner = left.server.owner
    order = owner.get("/api/orders/1")
    assert (order["status"], order["steps"][0]["confirmed_by"]) == ("in_progress", "owner")
    assert [step["text"] for step in order["steps"]] == [step["text"] for step in left.order["steps"]]
    for step in range(2, len(order["steps"]) + 1):
        order = owner.post(f"/api/orders/1/steps/{step}/confirm")
    assert order["status"] == "completed"
    shown = {feature.get("id"): feature["properties"] for feature in owner.get("/api/network")["features"]}
    assert shown["line:5"]["earthed"] and shown["switch:14"]["closed"] and shown["switch:100"]["tagged"]


def test_the_audit_goes_on_from_the_same_chain(left):
    before = [json.loads(line) for line in left.audit.splitlines()]
    now = [json.loads(line) for line in left.server.cli("audit", "export").stdout.splitlines()]
    assert now[: len(before)] == before
    assert "whole" in left.server.cli("audit", "verify").stdout
