"""Two instances on one ledger, when the first is alive but can no longer show it."""

import asyncio
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel
from sqlalchemy import text

from signoff.approvals import attempts
from signoff.approvals.actions import Action
from signoff.approvals.answering import record_answer
from signoff.approvals.places import Place, open_request
from signoff.errors import Unavailable
from signoff.ledger import exclusive, people, reading, records, requests, threads, transaction, turns
from signoff.ledger.models import Request, RunSettings
from signoff.ledger.people import THE_OWNER
from signoff.turn import Turn

on_postgres = pytest.mark.parametrize("ledger", ["postgresql"], indirect=True)


class Nothing(BaseModel):
    pass


def signed(action):
    with transaction() as db:
        thread = threads.ensure(db, "default", "owner", str(uuid.uuid4()), {})
        trace = turns.begin(db, THE_OWNER, thread, "graph", "query")
        turn = Turn(
            trace, trace, "default", "owner", thread.thread_id, "graph", people.sources(db, "default")
        )
        value = {"kind": "approval_request", "question": "May I?", "expected_format": {}}
        request = open_request(db, turn, Place(trace, "1"), value, RunSettings(), action.call_with(Nothing()))
        record_answer(db, THE_OWNER, request, True)
    return request


def stored(request):
    with reading() as db:
        return requests.find(db, request.request_id)


def carry_out(request, action):
    return asyncio.run(attempts.carry_out(request, action))


class Slow:
    """Its first attempt waits until it is let go."""

    def __init__(self, *, fenced):
        self.began, self.let_go, self.effects = threading.Event(), threading.Event(), 0
        self.action = Action(
            name="slow",
            arguments=Nothing,
            describe=None,
            perform=self.perform,
            recover=self.recover,
            fenced=fenced,
        )

    def perform(self, _, effect):
        if not self.began.is_set():
            self.began.set()
            assert self.let_go.wait(30)
        if self.action.fenced:
            effect.remember({"committing": True})
        self.effects += 1
        return {}

    def recover(self, *_):
        return {} if self.effects else None


def as_another_instance(request, action):
    """It shares nothing with this process but the ledger."""
    with transaction() as db:
        attempt = attempts._claim(db, request, None)
    if isinstance(attempt, Request):
        return attempt
    ending = attempt.run(action)
    with transaction() as db:
        return attempts._record(db, attempt.effect._request, *ending, delivered=False)


@on_postgres
@pytest.mark.parametrize("fenced", [True, False])
def test_an_attempt_that_is_taken_over_does_not_act_twice(ledger, monkeypatch, fenced):
    slow = Slow(fenced=fenced)
    request = signed(slow.action)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(carry_out, request, slow.action)
        assert slow.began.wait(30)
        monkeypatch.setattr(attempts, "_holder", "another")
        assert pool.submit(as_another_instance, request, slow.action).result().attempts == 1
        with transaction() as db:
            requests.change(db, stored(request), lease_until=time.time())
        second = pool.submit(as_another_instance, request, slow.action).result()
        assert (second.status, slow.effects) == (("done", 1) if fenced else ("unknown", 0))
        slow.let_go.set()
        assert isinstance(first.exception(), Unavailable) == fenced
    assert (stored(request).status, slow.effects) == ("done", 1)


@on_postgres
def test_work_under_a_lock_that_was_lost_is_not_committed(ledger):
    with pytest.raises(Unavailable), exclusive("orders"):
        with reading() as db:
            db.execute(
                text("SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'")
            )
        with transaction() as db:
            records.put(db, "default", "order", "1", {})
    with reading() as db:
        assert records.get(db, "default", "order", "1") is None


def fail_next(monkeypatch, name):
    def fail(*_, **__):
        monkeypatch.setattr(attempts, name, stock)
        raise Unavailable("The disk is full.")

    stock = getattr(attempts, name)
    monkeypatch.setattr(attempts, name, fail)


def test_an_ending_that_could_not_be_recorded_is_recorded_later(ledger, monkeypatch):
    effects = []

    def perform(*_):
        effects.append(1)
        fail_next(monkeypatch, "write")
        return {"sent": True}

    action = Action(name="blind", arguments=Nothing, describe=None, perform=perform)
    request = signed(action)
    with pytest.raises(Unavailable):
        carry_out(request, action)
    assert stored(request).status == "approved"
    assert (carry_out(request, action).outcome.result, effects) == ({"sent": True}, [1])


def test_a_ledger_error_after_the_action_broke_off_is_recovered_from(ledger, monkeypatch):
    def perform(*_):
        fail_next(monkeypatch, "reading")
        raise OSError("the reply was lost")

    action = Action(
        name="marked", arguments=Nothing, describe=None, perform=perform, recover=lambda *_: {"found": 1}
    )
    request = signed(action)
    with pytest.raises(Unavailable):
        carry_out(request, action)
    assert carry_out(request, action).outcome.result == {"found": 1}
