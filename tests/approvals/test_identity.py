"""One name never means two actions."""

import runpy
import subprocess
import uuid
from pathlib import Path

import pytest

from signoff import Problem
from tests.support.server import Server

FACTORY = """
import functools
from signoff import *

class Client:
    def __init__(self, env): self.env = env
    def NAME(self, path: str):
        "Deploy."

def make(env, **options):
    def NAME(path: str):
        "Deploy."
        with open(path, "a") as file: print(env, file=file)
    return needs_sign_off(NAME, **options)

def by_default(env):
    def NAME(path: str, target: str = env):
        "Deploy."
    return needs_sign_off(NAME)

def graph_of(tool):
    async def step(state):
        outcome = await tool.propose(path=question_text(state))
        return reply(outcome.message, outcome.status)
    return new_workflow(TurnState).add_node(step).add_edge(BEGIN, "step").add_edge("step", FINISH).compile()
"""


@pytest.fixture
def module(tmp_path):
    name = f"deploy_{uuid.uuid4().hex}"

    def write(lines):
        (tmp_path / "deploys.py").write_text(FACTORY.replace("NAME", name) + lines.replace("NAME", name))
        return str(tmp_path / "deploys.py")

    return write


@pytest.mark.parametrize(
    "lines",
    [
        "make('staging'); make('production')",
        "for env in ({'env': 'staging'}, {'env': 'production'}): make(env)",
        "make(Client('staging')); make(Client('production'))",
        "make([]); make([])",
        "make(lambda: 'staging')\nmake(lambda: 'production')",
        "make(functools.partial(print, 1)); make(functools.partial(print, 2))",
        "by_default('staging'); by_default('production')",
        "needs_sign_off(Client('staging').NAME); needs_sign_off(Client('production').NAME)",
    ],
)
def test_two_actions_of_one_name_are_refused(module, lines):
    with pytest.raises(Problem, match=r"Two different actions are named deploy_\w+, in .*deploys.py, line"):
        runpy.run_path(module(lines))


@pytest.mark.parametrize(
    "lines",
    [
        "tool = make('staging'); make('staging')",
        "client = Client('staging'); tool = make(client); make(client)",
        "tool = make(Client('staging'))",
        "tool = make('staging'); make('production', name='NAME_2')",
    ],
)
def test_the_same_action_made_or_loaded_again_is_no_clash(module, lines):
    file = module(lines)
    assert runpy.run_path(file)["tool"].name == runpy.run_path(file)["tool"].name


def test_a_clash_stops_the_start(module, tmp_path):
    file = module("a, b = graph_of(make('staging')), graph_of(make('production'))")
    server = Server(tmp_path, graphs={"a": f"{file}:a", "b": f"{file}:b"})
    done = subprocess.run(
        server.command(), cwd=tmp_path, env=server.env, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode != 0, "Two different actions" in done.stderr) == (True, True)


@pytest.mark.parametrize(
    "lines",
    [
        "tool = make(Client(ENV))",
        "tool = needs_sign_off(Client(ENV).NAME)",
        "def NAME(path: str):\n 'Deploy.'\n print(ENV)\ntool = needs_sign_off(NAME)",
    ],
)
def test_a_target_named_by_an_object_or_a_global_is_part_of_the_identity(module, lines):
    def captured(env):
        code = Path(module(f"ENV = {env!r}\n{lines}")).read_text()
        exec(code, made := {"__name__": "__main__"})
        return made["tool"].action.identity.captured

    assert captured("staging") == captured("staging") != captured("production")


def test_a_tool_that_has_come_to_mean_something_else_is_asked_about_afresh(module, tmp_path, lines):
    server = Server(tmp_path, graphs={"a": f"{module('a = graph_of(make(1))')}:a"})
    with server:
        chat = server.chat("a")
        asked = chat.say(str(lines.path)).question
    module("a = graph_of(make(22))")
    with server:
        again = chat.answer(True, asked).question
        assert ("has changed" in again["question"], lines.written) == (True, [])
        assert (chat.answer(True, again).status, lines.written) == ("done", ["22"])
