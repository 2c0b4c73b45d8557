"""Runs the operations of LangGraph's licensed runtime against a stand-in for its core service.

The Python half of that runtime ships in `langgraph_api.grpc`. It calls our hooks, and then the service.
"""

import asyncio
import json
import uuid
from types import SimpleNamespace

from langgraph_api.auth.custom import normalize_user
from langgraph_api.grpc.ops import Runs, Threads
from langgraph_api.grpc.ops import runs as run_ops
from langgraph_api.grpc.ops import threads as thread_ops
from langgraph_api.utils import with_user
from langgraph_grpc_common.proto import enum_multitask_strategy_pb2 as strategies

from signoff.approvals.places import Place, open_request
from signoff.assistants import default_assistant_id
from signoff.ledger import people, reading, requests, threads, transaction, turns
from signoff.ledger.models import ActionCall, RunSettings
from signoff.ledger.people import THE_OWNER
from signoff.server.runtimes import agent_server
from signoff.turn import Turn

COPY = str(uuid.uuid4())
created = []


async def answer_with_nothing(request):
    created.append(request)
    return SimpleNamespace(runs=[])


async def client():
    calls = dict.fromkeys(("Create", "Copy", "Get", "Delete"), answer_with_nothing)
    return SimpleNamespace(runs=SimpleNamespace(**calls), threads=SimpleNamespace(**calls))


def waiting_request():
    with transaction() as db:
        thread = threads.ensure(db, "default", "owner", str(uuid.uuid4()), {})
        trace = turns.begin(db, THE_OWNER, thread, "sql", "query")
        turn = Turn(trace, trace, "default", "owner", thread.thread_id, "sql", people.sources(db, "default"))
        value = {"kind": "approval_request", "question": "May I?", "expected_format": {}}
        call = ActionCall(name="act", args={}, version=1)
        return open_request(db, turn, Place(trace, "1"), value, RunSettings(), call)


async def main():
    run_ops.get_shared_client = thread_ops.get_shared_client = client
    thread_ops.proto_to_thread = lambda _: {"thread_id": COPY}
    agent_server.adapt()
    answered, pruned = waiting_request(), waiting_request()
    async with with_user(normalize_user({"identity": "owner"}), ["owner", "default", "owner"]):
        options = {"metadata": {}, "prevent_insert_if_inflight": True, "multitask_strategy": "reject"}
        run = {"command": {"resume": True}, "config": {}}
        await Runs.put(
            None, default_assistant_id("sql"), run, thread_id=answered.thread_id, after_seconds=9, **options
        )
        [queued] = created
        await Threads.copy(None, answered.thread_id)
        await Threads.prune([pruned.thread_id])
    with reading() as db:
        found = {
            "queued": [
                queued.multitask_strategy == strategies.enqueue,
                queued.prevent_insert_if_inflight,
                queued.after_seconds,
            ],
            "authors of the copy": threads.find(db, COPY).authors,
            "requests": [requests.find(db, each.request_id).status for each in (answered, pruned)],
        }
    print(json.dumps(found))


asyncio.run(main())
