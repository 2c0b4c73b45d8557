"""kill -9, restarts and expiry, each at a chosen moment. test_faults.py picks moments at random."""

import resource
import signal
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.lines import PROBE, job
from tests.support.server import Server, eventually, message


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, graphs=PROBE) as started:
        yield started


def restart(server):
    server.kill()
    server.start()


def test_everything_comes_back_after_a_kill(server, lines, tmp_path):
    owner = server.owner
    done, waiting, acting, working, deleted = (server.chat("probe") for _ in range(5))
    done.say(job("echo", text="hello"))
    owner.http.patch(done.path, json={"metadata": {"title": "Renamed", "colour": "red"}})
    owner.http.delete(deleted.path)
    asked = waiting.say(lines.in_turn("waited")).question
    assistant = owner.post("/assistants", graph_id="probe", name="mine")
    cron = owner.post("/runs/crons", assistant_id="probe", schedule="0 0 1 1 *", input=message("{}"))
    owner.sdk.store.put_item(["notes"], "key", {"kept": True})
    listed = {item["thread_id"]: item for item in owner.get("/api/threads")["items"]}
    history, runs = done.history(), owner.get(f"{done.path}/runs")
    cut_off = acting.say(lines.in_turn("cut-off", seconds=30)).question
    acting.try_answer(True, endpoint="runs").raise_for_status()
    mark = tmp_path / "mark"
    slow = message(job("echo", text="went on", seconds=1, mark=str(mark)))
    run = owner.post(f"{working.path}/runs", assistant_id="probe", input=slow)
    eventually(lambda: mark.exists() and lines.written)

    rows = [owner.get(chat.path) for chat in (done, waiting)]

    restart(server)

    for row in rows:
        again = owner.get(f"/threads/{row['thread_id']}")
        assert {key: again[key] for key in row if key != "config"} == {
            key: row[key] for key in row if key != "config"
        }
    relisted = {item["thread_id"]: item for item in owner.get("/api/threads")["items"]}
    assert set(relisted) == set(listed) == {thread["thread_id"] for thread in owner.post("/threads/search")}
    assert [relisted[chat.thread_id] for chat in (done, waiting)] == [
        listed[done.thread_id],
        listed[waiting.thread_id],
    ]
    [found] = owner.post("/threads/search", metadata={"colour": "red"})
    assert (found["metadata"]["title"], found["values"]["messages"][-1]["content"]) == ("Renamed", "hello")
    assert done.history() == history
    assert [(run["run_id"], run["status"]) for run in owner.get(f"{done.path}/runs")] == [
        (runs[0]["run_id"], "success")
    ]
    assert waiting.thread_id in [
        item["thread_id"] for item in owner.post("/threads/search", status="interrupted")
    ]
    assert asked["request_id"] in str(owner.get(waiting.path)["interrupts"])
    assert owner.get(f"/assistants/{assistant['assistant_id']}") == assistant
    assert [item["cron_id"] for item in owner.post("/runs/crons/search")] == [cron["cron_id"]]
    assert owner.sdk.store.get_item(["notes"], "key")["value"] == {"kept": True}
    went_on = owner.get(f"{working.path}/runs/{run['run_id']}/join")
    assert [item["content"] for item in went_on["messages"]][1:] == ["went on"]
    assert (acting.finished().status, owner.request(cut_off)["status"]) == ("unknown", "unknown")
    assert waiting.answer(True, asked).status == "done"
    assert lines.written == ["cut-off", "waited"]
    assert "whole" in server.cli("audit", "verify").stdout


def test_a_run_that_keeps_being_cut_off_is_given_up(server):
    chat = server.chat("probe")
    chat.client.post(
        f"{chat.path}/runs", assistant_id="probe", input=message(job("echo", text="", seconds=60))
    )
    server.kill()
    with closing(sqlite3.connect(server.home / "checkpoints.sqlite")) as stored, stored:
        stored.execute("UPDATE runs SET restarts = 5")
    server.start()
    assert chat.client.get(chat.path)["status"] == "error"
    assert chat.say(job("echo", text="usable")).text == "usable"


def test_questions_expire_by_themselves_also_across_a_restart(tmp_path, lines):
    with Server(tmp_path, graphs=PROBE, SIGNOFF_APPROVAL_TTL=1) as server:
        chats = [server.chat("probe") for _ in range(3)]
        asked = chats[0].say(lines.in_turn("a")).question
        restart(server)
        chats[1].say(lines.at_once("b", "c"))
        chats[2].say(job("questions"))
        assert [chat.finished().status for chat in chats] == ["expired"] * 3
        late = chats[0].try_answer(True, asked)
        assert (late.status_code, "expired" in late.text) == (409, True)
        assert server.owner.get("/api/requests", status="expired")["total"] == 4
        assert [event["type"] for event in server.owner.events(asked["trace_id"])][-2:] == [
            "expired",
            "answer",
        ]
        assert lines.written == []


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux, to limit a running process")
def test_a_full_disk_gives_an_error_and_records_nothing(server, lines):
    chat = server.chat("probe")
    asked = chat.say(lines.in_turn("a")).question
    process, unlimited = psutil.Process(server.process.pid), resource.RLIM_INFINITY
    process.rlimit(resource.RLIMIT_FSIZE, (1, unlimited))
    refused, ready = chat.try_answer(True, asked), server.owner.http.get("/ready")
    process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert (refused.status_code, "Nothing was recorded" in refused.text) == (503, True)
    assert (ready.status_code, server.owner.http.get("/ready").status_code) == (503, 200)
    assert (chat.client.request(asked)["status"], lines.written) == ("open", [])
    assert chat.client.events(asked["trace_id"], "decision") == []
    assert chat.answer(True, asked).status == "done"


@contextmanager
def refusing(server, statement):
    """Until the block ends, the runtime's file fails this statement as a full disk would."""
    with closing(sqlite3.connect(server.home / "checkpoints.sqlite", timeout=30)) as stored:
        stored.execute(f"CREATE TRIGGER full BEFORE {statement} BEGIN SELECT abs(-9223372036854775808); END")
        yield
        stored.execute("DROP TRIGGER full")


def test_a_run_that_is_refused_does_not_run(server, tmp_path):
    chat, mark = server.chat("probe"), tmp_path / "mark"
    with refusing(server, "INSERT ON runs"):
        run = {"assistant_id": "probe", "input": message(job("echo", text="refused", mark=str(mark)))}
        assert chat.client.http.post(f"{chat.path}/runs", json=run).status_code == 503
    assert chat.client.get(chat.path)["status"] == "idle"
    assert (len(chat.say(job("echo", text="next"))["messages"]), mark.exists()) == (2, False)


@pytest.mark.parametrize("table", ["writes", "checkpoints"])
def test_a_thread_that_could_not_be_stored_ends_with_what_the_ledger_knows(server, table):
    chat = server.chat("assistant")
    asked = chat.say("UPDATE parts SET quantity = quantity + 1 WHERE id = 1").question
    with refusing(server, f"INSERT ON {table}"):
        chat.try_answer(True, asked).raise_for_status()
        assert chat.client.get(chat.path)["status"] == "error"
    assert (chat.finished().status, chat.client.request(asked)["status"]) == ("done", "done")
    assert [len(chat.client.events(asked["trace_id"], type)) for type in ("effect", "answer")] == [1, 1]


def test_an_upgrade_while_a_request_waits_cannot_change_what_is_signed(tmp_path, lines):
    graph_file = tmp_path / "probe.py"
    source = Path(PROBE["probe"].removesuffix(":graph")).read_text()
    graph_file.write_text(source)
    with Server(tmp_path, graphs={"probe": f"{graph_file}:graph"}) as server:
        chat = server.chat("probe")
        asked = chat.say(lines.in_turn("a")).question
        assert "+code." in chat.client.request(asked)["version"]
        graph_file.write_text(source.replace("text=text,", "text=text.upper(),"))
        restart(server)
        assert chat.answer(True, asked).status == "done"
        chat.say(lines.in_turn("b"))
        chat.answer(True)
        assert lines.written == ["a", "B"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_quietly_lets_an_action_finish(server, lines, stop):
    chat = server.chat("probe")
    chat.say(lines.in_turn("a", seconds=4))
    chat.try_answer(True, endpoint="runs").raise_for_status()
    eventually(lambda: lines.written)
    server.process.send_signal(stop)
    assert server.process.wait(30) == 0
    assert server.log.read_text() == f"Signoff is ready: {server.url}/ (log in with your SIGNOFF_TOKEN)\n"
    server.start()
    assert (chat.finished().status, lines.written) == ("done", ["a"])
