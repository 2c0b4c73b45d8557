"""A LangSmith key alone, which LangGraph's image needs as a licence, must not upload conversations."""

import json
from contextlib import closing

import pytest

from tests.deploy.receiver import Receiver
from tests.deploy.test_langgraph_tools import OFFLINE, LangGraphDev
from tests.support.server import ROOT, Server
from tests.support.stores import STORES

ASKED = {"LANGSMITH_TRACING": "true"}


@pytest.mark.parametrize(
    ("kind", "shell", "env_file"),
    [
        (Server, {}, {}),
        (Server, {}, ASKED),
        (LangGraphDev, {}, {}),
        (LangGraphDev, ASKED, {}),
        (LangGraphDev, {}, ASKED),
    ],
)
def test_tracing_is_on_only_when_it_is_asked_for(tmp_path, kind, shell, env_file):
    config = json.loads((ROOT / "langgraph.json").read_text()) | {"graphs": STORES}
    (tmp_path / "langgraph.json").write_text(json.dumps(config))
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in env_file.items()))
    with Receiver() as langsmith:
        settings = OFFLINE | langsmith.as_langsmith | shell
        server = kind(tmp_path, SIGNOFF_DISABLED_APPS="assistant,database,documents,grid", **settings)
        with server, closing(server.owner.http):
            server.chat("stores").say("private words")
            asked = bool(shell or env_file)
            assert langsmith.gets_langsmith_runs(seconds=30 if asked else 1.5) == asked
