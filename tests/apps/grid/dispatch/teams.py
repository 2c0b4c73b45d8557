"""A fresh team for each test, so that recorded positions never leak between tests."""

import uuid
from dataclasses import dataclass

from signoff.ledger import people, transaction
from signoff.ledger.engine import LEDGER_FILE, open_ledger
from tests.support.server import Client


@dataclass
class Team:
    requester: Client
    approver: Client
    auditor: Client
    second_approver: Client

    def chat(self):
        return self.requester.chat("dispatch")

    def ask(self, question):
        return self.chat().say(question)

    def issue(self, question):
        """The thread, and the turn that the signature ends."""
        chat = self.chat()
        return chat, chat.by(self.approver).answer(True, chat.say(question).question)

    def confirm(self, number, step, by=None):
        return (by or self.requester).http.post(f"/api/orders/{number}/steps/{step}/confirm")

    def carry_out(self, question):
        order = self.issue(question)[1].result["order"]
        for step in range(1, order["total"] + 1):
            self.confirm(order["number"], step).raise_for_status()

    def on_map(self, key):
        return next(each for each in self.requester.get("/api/network")["features"] if each.get("id") == key)[
            "properties"
        ]


def new_team(server, **sources):
    name = f"room-{uuid.uuid4().hex[:8]}"
    ledger = open_ledger(server.home / LEDGER_FILE)
    with transaction(ledger) as db:
        roles = ("requester", "approver", "auditor")
        tokens = [people.add_user(db, f"{name}-{role}", name, role) for role in roles]
        tokens.append(people.add_user(db, f"{name}-second", name, "approver"))
        people.set_sources(db, name, {key: str(value) for key, value in sources.items()})
    ledger.dispose()
    return Team(*(Client(server.url, token) for token in tokens))
