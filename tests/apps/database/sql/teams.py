"""A team of its own on a shared server, so that a test can choose its database."""

import uuid


class Team:
    def __init__(self, server):
        self.server, self.name = server, f"team-{uuid.uuid4().hex[:8]}"
        self.asker = server.user(f"{self.name}-asker", team=self.name)
        self.signer = server.user(f"{self.name}-signer", "approver", self.name)

    def use(self, location):
        self.server.cli("team", "set", self.name, f"database={location}")

    def decide(self, chat, decision, question=None):
        return chat.by(self.signer).answer(decision, question)
