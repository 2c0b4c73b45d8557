"""`langgraph dev`, Studio's endpoints, and what `langgraph up` is given."""

import json
import subprocess
import sys
from importlib.metadata import requires, version

import httpx
import pytest
import yaml
from langgraph_cli.cli import prepare_args_and_stdin
from langgraph_cli.config import validate_config_file
from langgraph_cli.docker import DockerCapabilities, Version
from packaging.requirements import Requirement

from signoff.server.store.teams import Labels
from tests.deploy.journeys import draft_an_order, run_every_graph, sign_a_change
from tests.support.server import ROOT, Client, Server, clean_environment
from tests.support.stores import STORES, check_teams_have_stores_of_their_own

STUDIO = {"origin": "https://smith.langchain.com", "x-auth-scheme": "langsmith"}
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": 1, "LANGGRAPH_NO_VERSION_CHECK": 1}
GRAPHS = list(json.loads((ROOT / "langgraph.json").read_text())["graphs"])


class LangGraphDev(Server):
    """Its detector of blocking calls is on, and fails any run that blocks the event loop."""

    def command(self):
        options = ["--no-browser", "--no-reload", "--port", str(self.port)]
        return [sys.executable, "-m", "langgraph_cli", "dev", *options]


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dev")
    config = json.loads((ROOT / "langgraph.json").read_text())
    (folder / "langgraph.json").write_text(json.dumps(config | {"graphs": config["graphs"] | STORES}))
    (folder / "backend").symlink_to(ROOT / "backend")
    with LangGraphDev(folder, SIGNOFF_TOKEN="", **OFFLINE) as server:
        server.owner = Client(server.url, (server.home / "owner-token").read_text())
        yield server


def test_langgraph_dev_says_where_the_token_is_and_needs_it(dev):
    assert f"token is in {dev.home / 'owner-token'}" in dev.log.read_text()
    assert httpx.post(f"{dev.url}/threads", json={}).status_code == 401
    assert httpx.post(f"{dev.url}/threads", json={}, headers=STUDIO).status_code == 403
    assert httpx.get(dev.url).text.lower().startswith("<!doctype html")


def test_langgraph_dev_runs_every_graph_without_blocking(dev):
    sign_a_change(dev.owner)
    draft_an_order(dev.owner)
    run_every_graph(dev.owner)
    assert "BlockingError" not in dev.log.read_text()


def test_langgraph_dev_keeps_teams_stores_apart(dev):
    check_teams_have_stores_of_their_own(dev, Labels().of)


def test_langgraph_dev_keeps_other_servers_off_its_ledger(dev):
    assert "already using" in dev.cli("serve", "--port", "0", check=False).stderr


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("studio"), args=["--studio"]) as server:
        assert f"https://smith.langchain.com/studio/?baseUrl={server.url}" in server.log.read_text()
        client = Client(server.url, "")
        client.http.headers = STUDIO
        yield client


@pytest.mark.parametrize("graph", GRAPHS)
def test_studio_gets_schemas_and_a_whole_drawing(studio, graph):
    [assistant] = studio.post("/assistants/search", graph_id=graph)
    path = f"/assistants/{assistant['assistant_id']}"
    schemas = studio.get(f"{path}/schemas")
    assert list(schemas["input_schema"]["properties"]) == ["messages"]
    assert "use_model" in schemas["context_schema"]["properties"]
    assert {"result", "degraded", "trace_id"} <= schemas["output_schema"]["properties"].keys()
    assert schemas["state_schema"]
    for xray in (False, True):
        drawing = studio.get(f"{path}/graph", xray=xray)
        nodes = {node["id"] for node in drawing["nodes"]}
        assert {edge["target"] for edge in drawing["edges"]} == nodes - {"__start__"}
        assert {edge["source"] for edge in drawing["edges"]} == nodes - {"__end__"}
    for name in studio.get(f"{path}/subgraphs"):
        assert any(node.startswith(f"{name}:") for node in nodes)


def test_studio_runs_and_reads_history(studio):
    asks = {"access-control-request-method": "POST", "access-control-request-private-network": "true"}
    allowed = studio.http.options("/threads", headers=asks).headers
    assert allowed["access-control-allow-origin"] == STUDIO["origin"]
    assert studio.get("/info")["flags"]["assistants"]
    chat = sign_a_change(studio)
    assert len(studio.post(f"{chat.path}/history", limit=100)) > 2


def production_services():
    config = ROOT / "langgraph.json"
    _, generated = prepare_args_and_stdin(
        capabilities=DockerCapabilities(Version(28, 0, 0), Version(2, 30, 0), True),
        config_path=config,
        config=validate_config_file(config),
        docker_compose=None,
        port=2024,
        watch=False,
        postgres_uri="postgres://signoff-postgres",
    )
    return yaml.safe_load(generated)["services"]


def test_the_production_stack_publishes_the_api_alone():
    theirs = production_services()
    ours = yaml.safe_load((ROOT / "deploy" / "compose.yml").read_text())["services"]
    assert [name for name, service in [*theirs.items(), *ours.items()] if "ports" in service] == [
        "langgraph-api"
    ]
    dockerfile = theirs["langgraph-api"]["build"]["dockerfile_inline"]
    assert f"langgraph-api:{version('langgraph-api')}-" in dockerfile
    assert "SIGNOFF_PRODUCTION=1" in dockerfile and "LANGSMITH_TRACING=false" in dockerfile


def test_the_image_installs_every_app_at_its_pins():
    """LangGraph's own step installs the project with no extra, and keeps the packages that it finds."""
    steps = production_services()["langgraph-api"]["build"]["dockerfile_inline"].splitlines()
    [ours] = [
        at for at, step in enumerate(steps) if step.startswith("RUN grep == /tmp/requirements.txt | uv pip")
    ]
    [theirs] = [at for at, step in enumerate(steps) if step.startswith("RUN for dep in /deps/*")]
    assert ours < theirs and "uv pip install --system" in steps[theirs] and "--upgrade" not in steps[theirs]
    assert "!requirements.txt" in (ROOT / ".dockerignore").read_text().split()
    pinned = {line.partition("==")[0] for line in (ROOT / "requirements.txt").read_text().splitlines()}
    needed = map(Requirement, requires("signoff"))
    of_every_app = {each.name for each in needed if not each.marker or each.marker.evaluate({"extra": "all"})}
    assert {"pandapower", "tantivy"} <= of_every_app <= pinned


def test_production_will_not_start_on_its_own_files(tmp_path):
    env = clean_environment() | {"SIGNOFF_HOME": str(tmp_path), "LANGGRAPH_RUNTIME_EDITION": "postgres"}
    command = [sys.executable, "-c", "from signoff.server.startup import prepare; prepare()"]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert "Set SIGNOFF_LEDGER_URL to a PostgreSQL URL. Set SIGNOFF_TOKEN" in done.stderr
    assert not list(tmp_path.iterdir())
