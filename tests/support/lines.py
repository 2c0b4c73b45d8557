"""Messages for the probe graph, and the file that its action appends to."""

import json
from pathlib import Path

PROBE = {"probe": f"{Path(__file__).parent}/probe.py:graph"}
DEPLOYS = PROBE | {
    name: f"{Path(__file__).parent}/deploys.py:{name}"
    for name in ("deploys", "accounts", "agent", "fetches", "breaks", "hangs")
}


def job(do, **more):
    return json.dumps({"do": do, **more})


class Lines:
    def __init__(self, path):
        self.path = path

    def in_turn(self, *texts, **more):
        return job("append", path=str(self.path), texts=texts, **more)

    def at_once(self, *texts):
        return job("parallel", path=str(self.path), texts=texts)

    def edit(self, text):
        return {"approved": True, "edited": {"path": str(self.path), "text": text}}

    @property
    def written(self):
        return self.path.read_text().split() if self.path.exists() else []


def text_of(question):
    return question["tool_calls"][0]["args"]["text"]
