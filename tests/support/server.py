"""A real `signoff serve` process, and a small client for it."""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

import httpx
from langgraph_sdk import get_sync_client

TOKEN = "owner-token-for-tests"
ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def clean_environment():
    ours = ("SIGNOFF_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_", "LANGGRAPH_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


class Server:
    """`graphs` adds to the built-in ones, as {id: "/path/file.py:graph"}. `env` is settings."""

    def __init__(self, folder, *, graphs=None, args=(), **env):
        self.folder, self.port, self.args = Path(folder), free_port(), list(args)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home, self.log = self.folder / "home", self.folder / "server.log"
        self.url, self.token = f"http://127.0.0.1:{self.port}", TOKEN
        self.env = clean_environment() | {"SIGNOFF_HOME": str(self.home), "SIGNOFF_TOKEN": TOKEN}
        self.env |= {name: str(value) for name, value in env.items()}
        if graphs:
            (self.folder / "langgraph.json").write_text(json.dumps({"graphs": graphs}))
        self.process = None
        self.owner = Client(self.url, TOKEN)

    def command(self):
        return [
            sys.executable,
            "-m",
            "signoff",
            "serve",
            "--no-browser",
            "--port",
            str(self.port),
            *self.args,
        ]

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        eventually(self._is_up, 120)
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.owner.http.get("/ok").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            try:
                self.process.wait(20)
            finally:
                self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def cli(self, *args, check=True):
        command = [sys.executable, "-m", "signoff", *map(str, args)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=120
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def user(self, name, role="requester", team=None):
        """Adds a person, and gives a client with their token."""
        added = self.cli("user", "add", name, "--role", role, *(["--team", team] if team else []))
        return Client(self.url, added.stdout.splitlines()[-1])

    def chat(self, graph):
        return self.owner.chat(graph)


class Client:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url, headers={"x-api-key": token}, timeout=120, verify=False)
        atexit.register(self.http.close)  # Tests share clients, and keep their `http` beyond them.

    @cached_property
    def sdk(self):
        sdk = get_sync_client(url=self.url, api_key=self.token, timeout=120)
        atexit.register(sdk.close)
        return sdk

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def post(self, path, **body):
        response = self.http.post(path, json=body)
        assert response.is_success, f"{response.status_code}: {response.text}"
        return response.json() if response.content else None

    def chat(self, graph, thread_id=None):
        return Chat(self, graph, thread_id or self.post("/threads")["thread_id"])

    def events(self, trace_id, type=None):
        return [
            event for event in self.get(f"/api/audit/{trace_id}")["events"] if type in (None, event["type"])
        ]

    def request(self, question):
        return self.get(f"/api/requests/{question['request_id']}")

    def try_answer(self, value, question):
        """As the inbox of another program would, with no run of its own."""
        return self.http.post(f"/api/requests/{question['request_id']}/answer", content=json.dumps(value))


class Turn(dict):
    """The state after a run."""

    @property
    def questions(self):
        return [interrupt["value"] for interrupt in self.get("__interrupt__", [])]

    @property
    def question(self):
        assert len(self.questions) == 1, self
        return self.questions[0]

    @property
    def result(self):
        return self["result"]

    @property
    def status(self):
        return self["result"].get("status")

    @property
    def text(self):
        return self["messages"][-1]["content"]


def message(text):
    return {"messages": [{"role": "user", "content": text}]}


class Chat:
    """One thread."""

    def __init__(self, client, graph, thread_id):
        self.client, self.graph, self.thread_id = client, graph, thread_id
        self.path = f"/threads/{thread_id}"

    def by(self, client):
        return Chat(client, self.graph, self.thread_id)

    def run(self, **body):
        state = self.client.post(f"{self.path}/runs/wait", assistant_id=self.graph, **body)
        assert "__error__" not in (state or {}), state
        return Turn(state or {})

    def say(self, text, **body):
        return self.run(input=message(text), **body)

    def answer(self, value, question=None):
        """By id when the question is given, else bare."""
        return self.run(command={"resume": {question["request_id"]: value} if question else value})

    def try_answer(self, value, question=None, endpoint="runs/wait", **body):
        """The HTTP response, whatever its status."""
        command = {"resume": {question["request_id"]: value} if question else value}
        return self.client.http.post(
            f"{self.path}/{endpoint}", json={"assistant_id": self.graph, "command": command} | body
        )

    def stream(self, text, modes=("updates", "messages-tuple", "custom")):
        """Every (event, data) of the run."""
        options = {"input": message(text), "stream_mode": list(modes), "stream_subgraphs": True}
        return [
            (part.event, part.data)
            for part in self.client.sdk.runs.stream(self.thread_id, self.graph, **options)
        ]

    def state(self):
        state = self.client.get(f"{self.path}/state")
        return Turn(state["values"] | {"__interrupt__": state["interrupts"]})

    def history(self):
        return self.client.post(f"{self.path}/history", limit=1000)

    def finished(self):
        """Waits until the turn has its answer."""
        eventually(lambda: self.client.get(self.path)["status"] == "idle" and self.state().status)
        return self.state()
