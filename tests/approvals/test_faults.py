"""Eight clients ask and sign while the server is killed at seeded moments.

SIGNOFF_TEST_KILLS sets how often. Each action adds one to a counter of its own, so a repeat shows.
"""

import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import httpx
import pytest
from sqlalchemy import create_engine, text

from tests.support.server import Chat, Server, eventually

KILLS = int(os.environ.get("SIGNOFF_TEST_KILLS", "2"))
CLIENTS, COUNTERS = 8, 20_000


@dataclass
class Attempt:
    counter: int
    verdict: bool | None  # None leaves the question open
    chat: Chat | None = None
    question: dict | None = None
    sent: bool = False
    acknowledged: bool = False


def work(server, seed, counters, stop):
    chance, attempts = random.Random(seed), []
    while not stop.is_set():
        attempt = Attempt(next(counters), chance.choice([True, True, True, False, None]))
        attempts.append(attempt)
        try:
            attempt.chat = server.chat("sql")
            attempt.question = attempt.chat.say(
                f"UPDATE counters SET n = n + 1 WHERE id = {attempt.counter}"
            ).question
            if attempt.verdict is not None:
                attempt.sent = True
                endpoint = chance.choice(["runs", "runs/wait"])
                attempt.chat.try_answer(attempt.verdict, attempt.question, endpoint).raise_for_status()
                attempt.acknowledged = True
                attempt.chat.try_answer(True, attempt.question)
        except httpx.TransportError:
            while not stop.is_set() and not is_up(server):
                time.sleep(0.05)
    return attempts


def is_up(server):
    with suppress(httpx.TransportError):
        return server.owner.http.get("/ok").is_success


@pytest.mark.timeout(120 + 30 * KILLS)
@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_nothing_is_lost_unsigned_or_repeated(target, tmp_path, request):
    url = f"sqlite:///{tmp_path}/target.db" if target == "sqlite" else request.getfixturevalue("postgres_url")
    database = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with database.begin() as db:
        db.execute(text("CREATE TABLE counters (id INTEGER PRIMARY KEY, n INTEGER NOT NULL)"))
        db.execute(text("INSERT INTO counters VALUES (:id, 0)"), [{"id": id} for id in range(COUNTERS)])
    stop, counters, chance = threading.Event(), itertools.count(), random.Random(7)
    with Server(tmp_path, SIGNOFF_DATABASE=url) as server, ThreadPoolExecutor(CLIENTS) as pool:
        server.chat("sql").say("SELECT 1")
        clients = [pool.submit(work, server, seed, counters, stop) for seed in range(CLIENTS)]
        try:
            for _ in range(KILLS):
                time.sleep(chance.uniform(0.8, 1.6))
                server.kill()
                server.start()
        finally:
            stop.set()
        attempts = [attempt for client in clients for attempt in client.result()]
        shown = [attempt for attempt in attempts if attempt.question]
        eventually(lambda: not server.owner.post("/threads/search", status="busy", select=["thread_id"]), 60)

        for attempt in shown:
            status = server.owner.request(attempt.question)["status"]
            assert status != "open" if attempt.acknowledged else attempt.sent or status == "open"
            if status == "open":
                attempt.verdict = attempt.counter % 2 == 0
                attempt.chat.answer(attempt.verdict, attempt.question)
            assert attempt.chat.finished().status == ("done" if attempt.verdict else "rejected")
        assert "whole" in server.cli("audit", "verify").stdout

    with database.connect() as db:
        changed = dict(db.execute(text("SELECT id, n FROM counters WHERE n > 0")).all())
    database.dispose()
    assert changed == {attempt.counter: 1 for attempt in shown if attempt.verdict} != {}
    acknowledged = sum(attempt.acknowledged for attempt in shown)
    print(f"{KILLS} kills, {len(shown)} questions, {acknowledged} acknowledged, {len(changed)} effects")
