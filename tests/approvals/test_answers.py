"""What counts as an answer, and what a repeated one does."""

from concurrent.futures import ThreadPoolExecutor

import jsonschema_rs
import pytest

from tests.support.lines import job, text_of


def test_a_question_carries_its_format_and_its_expiry(chat, lines):
    [interrupt] = chat.say(lines.in_turn("a"))["__interrupt__"]
    value = interrupt["value"]
    assert interrupt["response_schema"] == value["expected_format"]
    assert {"kind", "request_id", "question", "expires_at", "action_requests", "review_configs"} <= set(value)
    [listed] = chat.client.get("/api/requests", status="open", thread_id=chat.thread_id)["items"]
    assert (listed["interrupt_id"], listed["request_id"]) == (interrupt["id"], value["request_id"])
    assert lines.written == []


@pytest.mark.parametrize("answer", [True, {"approved": True}, {"decisions": [{"type": "approve"}]}])
def test_approving_acts(chat, lines, answer):
    asked = chat.say(lines.in_turn("a")).question
    assert jsonschema_rs.is_valid(asked["expected_format"], answer)
    assert not jsonschema_rs.is_valid(asked["expected_format"], {"approved": "false"})
    assert chat.answer(answer).result == {"status": "done", "appended": "a"}
    assert lines.written == ["a"]


@pytest.mark.parametrize(
    "answer",
    [False, {"approved": False, "comment": "no"}, {"decisions": [{"type": "reject", "message": "no"}]}],
)
def test_rejecting_does_not(chat, lines, answer):
    chat.say(lines.in_turn("a"))
    turn = chat.answer(answer)
    assert (turn.status, lines.written) == ("rejected", [])
    assert answer is False or "Comment: no" in turn.text


def test_nothing_else_approves_and_the_question_stays_open(chat, lines):
    asked = chat.say(lines.in_turn("a")).question
    not_decisions = ["yes", "true", 1, 0, "", None, {}, [], [True], {"approved": "false"}, {"approved": 1}]
    not_decisions += [{"approved": True, "extra": 1}, {"decisions": []}, {"decisions": [{"type": "edit"}]}]
    for answer in not_decisions:
        for named in (None, asked):
            fault = chat.answer(answer, named).question
            assert (fault["kind"], fault["received"], fault["original"]) == (
                "validation_error",
                answer,
                asked,
            )
            assert fault["error"] and fault["request_id"] == asked["request_id"]
    assert chat.client.get(chat.path)["status"] == "interrupted"
    assert lines.written == []
    assert chat.answer(True).status == "done"


def test_the_sdk_s_empty_command_gets_a_clear_reply(chat, lines):
    chat.say(lines.in_turn("a"))
    state = chat.client.sdk.runs.wait(chat.thread_id, "probe", command={"resume": None})
    assert state["__interrupt__"][0]["value"]["kind"] == "validation_error"


def test_two_approvals_in_one_node_act_once_each_and_need_their_own_answers(chat, lines):
    first = chat.say(lines.in_turn("a", "b")).question
    second = chat.answer(True).question
    assert chat.try_answer(True).status_code == 409
    assert chat.try_answer(True, first).status_code == 409
    assert chat.try_answer({"approved": True, "request_id": first["request_id"]}, second).status_code == 409
    assert lines.written == ["a"]
    assert chat.answer({"approved": True, "request_id": second["request_id"]}).status == "done"
    assert lines.written == ["a", "b"]


@pytest.mark.parametrize("endpoint", ["runs", "runs/wait", "runs/stream"])
def test_a_late_answer_gets_409_with_the_reason(chat, lines, endpoint):
    asked = chat.say(lines.in_turn("a")).question
    chat.answer(False)
    for named in (None, asked):
        late = chat.try_answer(True, named, endpoint)
        assert (late.status_code, "already rejected by owner" in late.text) == (409, True)
    assert lines.written == []


def test_the_event_protocol_passes_the_same_gate(chat, lines):
    first = chat.say(lines.in_turn("a", "b")).question
    params = {"interrupt_id": first["request_id"], "namespace": [], "response": True}
    send = {"id": 1, "method": "input.respond", "params": params}
    assert chat.client.http.post(f"{chat.path}/commands", json=send).json()["type"] == "success"
    assert chat.client.request(first)["decided_by"] == "owner"
    assert chat.client.http.post(f"{chat.path}/commands", json=send).json()["type"] == "error"
    assert text_of(chat.run().question) == "b"
    assert lines.written == ["a"]


def test_twenty_answers_at_once_act_once(chat, lines):
    asked = chat.say(lines.in_turn("a")).question
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda n: chat.try_answer(True, asked if n % 2 else None), range(20)))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 19
    assert (chat.finished().status, lines.written) == ("done", ["a"])


def test_opposite_answers_have_one_winner_that_both_see(chat, lines):
    asked = chat.say(lines.in_turn("a")).question
    with ThreadPoolExecutor(2) as pool:
        yes, no = pool.map(lambda answer: chat.try_answer(answer, asked), [True, False])
    winner, loser, verb = (yes, no, "approved") if yes.is_success else (no, yes, "rejected")
    assert (loser.status_code, verb in loser.text) == (409, True)
    assert winner.json()["result"]["status"] == ("done" if winner is yes else "rejected")
    assert lines.written == (["a"] if winner is yes else [])


def test_parallel_questions_take_any_order_singly_or_in_a_map(chat, lines):
    asked = {
        text_of(question): question for question in chat.say(lines.at_once("a", "b", "c", "d")).questions
    }
    assert chat.try_answer(True).status_code == 409
    assert len(chat.answer(True, asked["d"]).questions) == 3
    spoilt = {asked["a"]["request_id"]: True, asked["d"]["request_id"]: True}
    assert chat.try_answer(spoilt).status_code == 409
    assert lines.written == ["d"]
    assert len(chat.answer({asked["c"]["request_id"]: False, asked["a"]["request_id"]: True}).questions) == 1
    assert chat.answer(True, asked["b"]).questions == []
    assert lines.written == ["d", "a", "b"]


def test_parallel_questions_can_be_answered_at_the_same_moment(chat, lines):
    asked = chat.say(lines.at_once(*"abcdef")).questions
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda one: chat.try_answer(True, one, multitask_strategy="reject"), asked))
    assert [reply.status_code for reply in replies] == [200] * 6
    assert [message["type"] for message in chat.finished()["messages"]] == ["human", "ai"]
    assert sorted(lines.written) == list("abcdef")


def test_an_edit_is_asked_about_afresh(chat, lines):
    first = chat.say(lines.in_turn("a")).question
    second = chat.answer(lines.edit("b")).question
    assert (text_of(second), second["replaces"], lines.written) == ("b", first["request_id"], [])
    assert chat.try_answer(True, first).status_code == 409
    assert chat.try_answer(True).status_code == 409
    edit = {"type": "edit", "edited_action": {"name": "append", "args": lines.edit("c")["edited"]}}
    third = chat.answer({"decisions": [edit]}, second).question
    assert chat.answer(True, third).result["appended"] == "c"
    assert lines.written == ["c"]


def test_a_bad_edit_leaves_the_question_open(chat, lines):
    asked = chat.say(lines.in_turn("a")).question
    assert "text" in chat.answer({"approved": True, "edited": {"path": "x"}}).question["error"]
    fault = chat.answer(lines.edit("forbidden")).question
    assert (fault["error"], fault["original"]) == ("That text is forbidden.", asked)
    assert chat.answer(True).status == "done"
    assert lines.written == ["a"]


def test_a_stale_preview_is_asked_about_again(chat, lines):
    chat.say(lines.in_turn("a"))
    lines.path.with_suffix(".stale").touch()
    again = chat.answer(True).question
    assert (again["question"], lines.written) == ("The file has changed. Append a?", [])
    assert chat.answer(True, again).status == "done"
    assert lines.written == ["a"]


def test_typed_questions_check_their_answers(chat):
    size = chat.say(job("questions")).question
    assert chat.answer("XL").question["kind"] == "validation_error"
    assert chat.answer("L").question["kind"] == "input"
    assert chat.try_answer("S", size).status_code == 409
    assert chat.answer("taken").question["error"] == "That name is taken."
    chat.answer("free")
    assert "count" in chat.answer({"count": "2"}).question["error"]
    assert chat.answer({}).result == {"status": "done", "size": "L", "name": "free", "more": {}}


def test_an_action_that_breaks_off_is_unknown_until_a_person_settles_it(chat, lines):
    asked = chat.say(lines.in_turn("break")).question
    assert chat.answer(True).status == "unknown"
    unknown = chat.client.get("/api/requests", status="unknown", thread_id=chat.thread_id)
    assert [item["request_id"] for item in unknown["items"]] == [asked["request_id"]]
    path = f"/api/requests/{asked['request_id']}/settle"
    assert chat.client.post(path, happened=True, comment="It is in the file.")["status"] == "done"
    assert chat.client.http.post(path, json={"happened": False}).status_code == 409
    assert lines.written == ["break"]


def test_a_review_waits_in_the_inbox_without_holding_up_the_turn(chat):
    assert chat.say(job("echo", text="hello", review=True)).text == "hello"
    chat.say(job("echo", text="next"))
    [item] = chat.client.get("/api/requests", status="open", thread_id=chat.thread_id)["items"]
    assert (item["kind"], item["interrupt_id"]) == ("review", None)
    assert (
        chat.client.post(f"/api/requests/{item['request_id']}/review", comment="Fine.")["status"]
        == "answered"
    )
