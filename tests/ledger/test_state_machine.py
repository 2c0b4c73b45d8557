"""Any order of asking, answering, expiring, acting and crashing keeps the promises."""

import asyncio
import uuid
from collections import Counter
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from pydantic import BaseModel

from signoff.approvals.actions import Action
from signoff.approvals.answering import record_answer
from signoff.approvals.attempts import carry_out
from signoff.approvals.places import Place, open_request
from signoff.errors import Conflict, Forbidden
from signoff.ledger import audit, people, reading, requests, threads, transaction, turns
from signoff.ledger.models import SIGNED, ActionCall, RunSettings
from signoff.ledger.people import User
from signoff.turn import Turn

USERS = [
    User(role + mark, "team", role) for role in ("owner", "requester", "approver", "auditor") for mark in "12"
]
ANSWERS = [True, False, {"approved": True}, {"approved": False}, "yes", 1, {"approved": "true"}, None]
CRASHES = st.lists(st.sampled_from(["before", "after", None]), min_size=1, max_size=3)
effects = Counter()
crash = {"at": None}


class Killed(BaseException):
    pass


class Nothing(BaseModel):
    pass


def perform(_, effect):
    if crash["at"] == "before":
        raise Killed
    effects[effect.key] += 1
    if crash["at"] == "after":
        raise Killed
    return {}


def recover(_, effect):
    return {} if effects[effect.key] else None


Action(name="blind", arguments=Nothing, describe=None, perform=perform)
Action(name="marked", arguments=Nothing, describe=None, perform=perform, recover=recover)


class Ledger(RuleBasedStateMachine):
    asked = Bundle("asked")

    def __init__(self):
        super().__init__()
        self.expected, self.asker = {}, {}

    def stored(self, request):
        with reading() as db:
            return requests.find(db, request.request_id)

    @rule(target=asked, user=st.sampled_from(USERS[:6]), action=st.sampled_from(["blind", "marked"]))
    def ask(self, user, action):
        with transaction() as db:
            thread = threads.ensure(db, "team", user.name, str(uuid.uuid4()), {})
            trace_id = turns.begin(db, user, thread, "graph", "query")
            turn = Turn(
                trace_id, trace_id, "team", user.name, thread.thread_id, "graph", people.sources(db, "team")
            )
            call = ActionCall(name=action, args={}, version=1)
            value = {"kind": "approval_request", "question": "May I?", "expected_format": {}}
            request = open_request(db, turn, Place(trace_id, "1"), value, RunSettings(), call)
            assert (
                open_request(db, turn, Place(trace_id, "1"), value, RunSettings(), call).request_id
                == request.request_id
            )
        self.expected[request.request_id], self.asker[request.request_id] = "open", user
        return request

    @rule(request=asked, user=st.sampled_from(USERS), answer=st.sampled_from(ANSWERS))
    def answer(self, request, user, answer):
        key = request.request_id
        may = user.role == "owner" or (user.role == "approver" and user != self.asker[key])
        refusal = None
        try:
            with transaction() as db:
                record_answer(db, user, requests.find(db, key), answer)
        except (Forbidden, Conflict) as problem:
            refusal = type(problem)
        assert refusal == (Forbidden if not may else Conflict if self.expected[key] != "open" else None)
        verdict = answer["approved"] if isinstance(answer, dict) else answer
        if refusal is None and isinstance(verdict, bool):
            self.expected[key] = "approved" if verdict else "rejected"

    @rule(request=asked, crashes=CRASHES)
    def sign_and_act(self, request, crashes):
        self.answer(request, USERS[0], True)
        self.act(request, crashes)

    @rule(request=asked)
    def withdraw(self, request):
        with transaction() as db:
            requests.withdraw(db, request.thread_id, None, "a new message was sent")
        self.close(request, "withdrawn")

    @rule(request=asked)
    def let_time_pass(self, request):
        with transaction() as db:
            requests.change(db, requests.find(db, request.request_id), expires_at=1)
            requests.expire(db)
        self.close(request, "expired")

    def close(self, request, status):
        if self.expected[request.request_id] == "open":
            self.expected[request.request_id] = status

    @rule(request=asked, crashes=CRASHES)
    def act(self, request, crashes):
        for crash["at"] in crashes:
            with suppress(Killed):
                asyncio.run(carry_out(request))
        if crashes[-1] is None:
            assert self.stored(request).status != "approved"

    @invariant()
    def nothing_is_unsigned_twice_or_lost(self):
        with reading() as db:
            for key, expected in self.expected.items():
                status = requests.find(db, key).status
                assert status in (SIGNED if expected == "approved" else [expected])
                assert effects[key] in {"done": [1], "approved": [0, 1], "unknown": [0, 1]}.get(status, [0])


def test_the_ledger_keeps_its_promises(ledger):
    run_state_machine_as_test(Ledger, settings=settings(max_examples=25, stateful_step_count=30))
    with reading() as db:
        assert audit.verify(db)[0] > 0
        assert requests.with_status(db, "done")
