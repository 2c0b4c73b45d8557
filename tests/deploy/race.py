"""Races answers across two Aegra instances, kills one, and counts what was lost or done twice.

Run it with `python -m tests.deploy.race [APPROVALS]`.
"""

import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
import psycopg

from tests.deploy.aegra import two_instances, what_is_missing
from tests.support.postgres import create_database, find_programs, running_cluster
from tests.support.server import eventually

ANSWERS_EACH = 4


@dataclass
class Tally:
    approvals: int
    cut_off: int  # signed, and still to be finished when the instance died
    lost: int
    repeated: int
    accepted_twice: int


def create_counters(url, count):
    with psycopg.connect(url) as db:
        db.execute("CREATE TABLE counters (id integer PRIMARY KEY, times integer NOT NULL DEFAULT 0)")
        db.execute("INSERT INTO counters (id) SELECT generate_series(0, %s::integer)", [count - 1])


def race(instances, data_url, approvals):
    """Each approval adds one to a counter of its own. The first instance is killed halfway."""
    doomed, survivor = instances
    create_counters(data_url, approvals)
    accepted, lock, cut_off = Counter(), threading.Lock(), []

    def ask(number):
        chat = instances[number % 2].chat("sql")
        return chat, chat.say(f"UPDATE counters SET times = times + 1 WHERE id = {number}").question

    def answer(attempt):
        number = attempt // ANSWERS_EACH
        chat, question = asked[number]
        try:
            status = chat.by(instances[attempt % 2].owner).try_answer(True, question, "runs").status_code
        except httpx.TransportError:
            return
        assert status in (200, 409), status
        with lock:
            accepted[number] += status == 200
            if accepted.total() >= approvals // 2 and not cut_off:
                doomed.kill()
                cut_off.append(survivor.owner.post("/threads/search", status="busy", limit=1000))

    with ThreadPoolExecutor(16) as pool:
        asked = list(pool.map(ask, range(approvals)))
        list(pool.map(answer, range(approvals * ANSWERS_EACH)))

    chats = [chat.by(survivor.owner) for chat, _ in asked]
    eventually(lambda: all(survivor.owner.get(chat.path)["status"] == "idle" for chat in chats), 120)
    statuses = [chat.state().status for chat in chats]
    with psycopg.connect(data_url) as db:
        times = [row[0] for row in db.execute("SELECT times FROM counters ORDER BY id")]
    survivor.cli("audit", "verify")
    return Tally(
        approvals=approvals,
        cut_off=len(cut_off[0]),
        lost=sum(done == 0 or status != "done" for done, status in zip(times, statuses, strict=True)),
        repeated=sum(done > 1 for done in times),
        accepted_twice=sum(count > 1 for count in accepted.values()),
    )


def main(approvals="100"):
    if reason := what_is_missing():
        return reason
    with running_cluster(find_programs()) as postgres, tempfile.TemporaryDirectory() as folder:
        data_url = create_database(postgres)
        with two_instances(Path(folder), create_database(postgres), SIGNOFF_DATABASE=data_url) as instances:
            tally = race(instances, data_url, int(approvals))
    print(tally)
    return bool(tally.lost or tally.repeated or tally.accepted_twice)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
