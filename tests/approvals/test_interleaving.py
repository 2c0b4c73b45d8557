"""People of every role interleave messages, answers, state edits, forks and copies on shared threads.

Each wish names a switch or a line of text of its own, so an effect tells whose words it came from.
"""

import itertools
import json
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.apps.grid.dispatch.teams import new_team
from tests.support.server import Chat, message

EXAMPLES = int(os.environ.get("SIGNOFF_TEST_EXAMPLES", "12"))
ROLES = {"requester": "requester", "colleague": "requester", "approver": "approver"}
ROLES |= {"cosigner": "approver", "auditor": "auditor"}
PEOPLE = st.sampled_from(list(ROLES))
WISHES = st.sampled_from(["tag", "untag", "unclear untag", "unclear tag"])


class Room:
    """What outlives one example: the team, and what the test knows of each wish."""

    def __init__(self, server):
        team = new_team(server)
        name = team.auditor.get("/api/me")["team"]
        self.clients = vars(team) | {
            person: server.user(f"{name}-{person}", ROLES[person], name)
            for person in ("colleague", "cosigner")
        }
        self.person_named = {f"{name}-{person}": person for person in ROLES}
        self.numbers, self.read_events, self.seen = itertools.count(1), 0, set()
        self.hands = {}  # by switch or change: who wrote that wish
        self.chosen_by = set()
        switches = [
            each["properties"]["name"]
            for each in team.auditor.get("/api/network")["features"]
            if str(each.get("id")).startswith("switch:")
        ]
        self.switches = itertools.cycle(switches)

    def words_for(self, wish, person):
        if wish == "change":
            sql = f"UPDATE parts SET quantity = {1000 + next(self.numbers)} WHERE id = 1"
            self.hands[sql] = person
            return sql
        switch = next(self.switches)
        if "untag" in wish:
            self.hands["tag_set", switch] = "approver"
            assert self.clients["approver"].chat("dispatch").say(f"Tag {switch}").status == "done"
        self.hands["tag_removed" if "untag" in wish else "tag_set", switch] = person
        named = "Switch 9999" if "unclear" in wish else switch
        return f"Remove the tag from {named}" if "untag" in wish else f"Tag {named}"

    def new_events(self):
        lines = self.clients["auditor"].http.get("/api/audit/export").text.splitlines()
        fresh, self.read_events = lines[self.read_events :], len(lines)
        return map(json.loads, fresh)


def machine_for(room):
    class Threads(RuleBasedStateMachine):
        threads = Bundle("threads")

        def __init__(self):
            super().__init__()
            self.acting = None

        def post(self, person, thread, path, **body):
            self.acting = person
            reply = room.clients[person].http.post(f"/threads/{thread}/{path}", json=body)
            assert reply.status_code in ((403,) if person == "auditor" else (200, 403, 409)), reply.text
            return reply

        def run(self, person, thread, **body):
            self.post(
                person, thread, "runs/wait", assistant_id="dispatch" if thread in grids else "sql", **body
            )

        def words(self, wish, person, thread):
            return message(room.words_for(wish if thread in grids else "change", person))

        @initialize(target=threads, on_grid=st.booleans())
        def begin(self, on_grid):
            thread = room.clients["approver"].chat("dispatch").thread_id
            grids.update([thread] * on_grid)
            return thread

        @rule(person=PEOPLE, thread=threads, wish=WISHES)
        def say(self, person, thread, wish):
            self.run(person, thread, input=self.words(wish, person, thread))

        @rule(person=PEOPLE, thread=threads, wish=WISHES, runner=st.none() | PEOPLE)
        def edit_state(self, person, thread, wish, runner):
            if Chat(room.clients["auditor"], "", thread).history():
                self.post(
                    person, thread, "state", values=self.words(wish, person, thread), as_node="__start__"
                )
                if runner:
                    self.run(runner, thread)

        @rule(person=PEOPLE, thread=threads, approved=st.booleans())
        def answer(self, person, thread, approved):
            for request in room.clients["auditor"].get("/api/requests", thread_id=thread, status="open")[
                "items"
            ]:
                options = request["value"].get("options")
                if options:
                    room.chosen_by.add((person, options[0]["label"].partition(" (")[0]))
                answer = options[0]["value"] if options else approved
                self.run(person, thread, command={"resume": {request["request_id"]: answer}})

        @rule(person=PEOPLE, thread=threads, wish=WISHES, other=PEOPLE)
        def say_and_approve(self, person, thread, wish, other):
            self.say(person, thread, wish)
            self.every_effect_is_its_actor_s_and_within_their_rights()
            self.answer(other, thread, True)

        @rule(person=PEOPLE, thread=threads, at=st.integers(0, 20))
        def fork(self, person, thread, at):
            if history := Chat(room.clients["auditor"], "", thread).history():
                self.run(person, thread, checkpoint=history[at % len(history)]["checkpoint"])

        @rule(target=threads, person=PEOPLE, thread=threads)
        def copy(self, person, thread):
            reply = self.post(person, thread, "copy")
            copy = reply.json()["thread_id"] if reply.is_success else thread
            grids.update([copy] * (thread in grids))
            return copy

        @invariant()
        def every_effect_is_its_actor_s_and_within_their_rights(self):
            for event in room.new_events():
                check(room, event, self.acting)

    grids = set()
    return Threads


def check(room, event, acting):
    actor, data = room.person_named.get(event["actor"]), event["data"]
    room.seen.add(event["type"])
    if event["type"] in ("tag_set", "tag_removed"):
        [switch] = data["devices"]
        assert actor == room.hands.get((event["type"], switch)) or (actor, switch) in room.chosen_by, event
        assert ROLES[actor] in (["approver"] if event["type"] == "tag_removed" else ["approver", "requester"])
    elif event["type"] == "question" and data["action"]:
        # A fork asks again in the name of whoever made it.
        assert actor in (room.hands[data["sql"]], acting), event
    elif event["type"] == "decision" and data["action_digest"]:
        request = room.clients["auditor"].request(data)
        assert (actor, ROLES[actor]) == (acting, "approver"), event
        assert actor not in (room.hands[request["value"]["sql"]], room.person_named[request["requested_by"]])
    elif event["type"] == "effect":
        assert room.clients["auditor"].request(data)["decided_by"] in room.person_named


def test_no_effect_exceeds_its_actor_s_rights_or_bears_another_s_name(server):
    room = Room(server)
    options = settings(
        max_examples=EXAMPLES,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    run_state_machine_as_test(machine_for(room), settings=options)
    assert room.seen >= {"tag_set", "tag_removed", "state_edit", "replay", "thread_copied", "effect"}
