"""`signoff.testing`, as the author of a graph uses it."""

import os
import sqlite3
from contextlib import closing

import pytest

from signoff.testing import Conflict, Forbidden, Sandbox
from tests.support import deploys, probe
from tests.support.lines import Lines, job, text_of


@pytest.fixture
def sandbox():
    with Sandbox() as opened:
        yield opened


@pytest.fixture
def lines(tmp_path):
    return Lines(tmp_path / "lines")


def test_roles_edits_and_repeats_are_judged_as_on_a_server(sandbox, lines):
    chat = sandbox.chat(probe.graph)
    asked = chat.send(lines.in_turn("a")).question
    for role in ("requester", "auditor"):
        with pytest.raises(Forbidden):
            chat.answer(True, by=role)
    assert chat.answer("yes").question["kind"] == "validation_error"
    assert text_of(chat.answer(lines.edit("b")).question) == "b"
    with pytest.raises(Forbidden, match="someone else must sign"):
        chat.answer(True)
    sandbox.add_person("second", "approver")
    assert (chat.answer(True, by="second").status, lines.written) == ("done", ["b"])
    with pytest.raises(Conflict):
        chat.answer(True, asked, by="owner")
    assert sandbox.request(asked).status == "edited"
    assert [event.actor for event in sandbox.events("decision")] == ["approver", "second"]


def test_parallel_questions_are_answered_one_by_one_or_expire(sandbox, lines):
    chat = sandbox.chat(probe.graph)
    asked = {text_of(question): question for question in chat.send(lines.at_once("a", "b")).questions}
    with pytest.raises(Conflict, match="2 questions"):
        chat.answer(True)
    assert chat.answer(True, asked["b"]).status is None
    assert (chat.expire().questions, lines.written) == ([], ["b"])
    assert [sandbox.request(asked[text]).status for text in "ab"] == ["expired", "done"]


async def test_it_works_in_an_async_test_and_with_a_context(sandbox, lines):
    chat = sandbox.chat(deploys.deploys, context={"env": "staging"})
    assert chat.send(str(lines.path)).question["runs_with"] == {"context": {"env": "staging"}}
    assert (chat.answer(True).text, lines.written) == ("done in staging", ["staging,-,-,requester"])


def test_it_reaches_no_data_that_it_was_not_given(tmp_path, monkeypatch):
    real = tmp_path / "real.db"
    with closing(sqlite3.connect(real)) as db:
        db.execute("CREATE TABLE customers (id)")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"SIGNOFF_DATABASE={real}")
    monkeypatch.setenv("SIGNOFF_LEDGER_URL", "postgresql://127.0.0.1:1/real")
    with Sandbox() as sandbox:
        assert "customers" not in sandbox.chat("sql").send("show tables").text
        sandbox.chat(probe.graph).send(job("echo", text="first"))
    assert (sandbox.home.exists(), os.environ["SIGNOFF_LEDGER_URL"]) == (
        False,
        "postgresql://127.0.0.1:1/real",
    )
    with Sandbox(sources={"database": real}) as sandbox:
        assert sandbox.events("query") == []
        assert "customers" in sandbox.chat("sql").send("show tables").text


def test_a_misspelt_source_is_an_error():
    with pytest.raises(ValueError, match="databse"), Sandbox(sources={"databse": "x"}):
        pass
