import json
import subprocess
import sys

import pandapower as pp
import pytest
from click.testing import CliRunner

from signoff import settings
from signoff.cli import main
from tests.apps.grid.network.networks import substation
from tests.support.server import clean_environment


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    pp.to_json(substation(), str(folder / "station.json"))
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SIGNOFF_HOME", str(folder))
    monkeypatch.setenv("SIGNOFF_GRID", "station.json")
    settings.reload_settings(env_file=None)
    yield lambda *args, **options: CliRunner().invoke(main, ["grid", *args], **options)
    settings.reload_settings(env_file=None)


def test_flow_prints_only_json_and_a_cached_file_needs_no_pandapower(run, folder):
    assert "Station A" in run("flow").stdout
    command = [sys.executable, "-X", "importtime", "-m", "signoff", "grid", "flow", "station.json", "--json"]
    env = clean_environment() | {"SIGNOFF_HOME": str(folder)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["buses"][0].items() >= {"id": 0, "name": "Main", "vm_pu": 1}.items()
    assert "pandapower.auxiliary" not in done.stderr


def test_contingencies_are_worst_first_with_progress_on_stderr(run):
    done = run("contingencies", "--json")
    worst = {"element": "line", "id": 0, "name": "Feeder A", "converged": True, "lost_load_mw": 2.2}
    assert json.loads(done.stdout)["contingencies"][0].items() >= worst.items()
    assert "5 of 5" in done.stderr
    assert "Feeder A" in run("contingencies").stdout.splitlines()[1]


def test_a_plan_can_be_checked_and_undone(run):
    planned = run("plan", "station.json", "Feeder", "A", "--json").stdout
    assert json.loads(planned)["steps"][0].items() >= {"action": "close", "switch": 14}.items()
    assert "Every check passes" in run("check", "--order", "-", input=planned).stdout
    assert "Open QT-B" in run("plan", "--goal", "restore", "--after", "-", input=planned).stdout


def test_failures_exit_1_and_say_why(run):
    for args, message in (
        (["check", "close QT-B; open QA-L"], "Step 2 fails"),
        (["plan", "Feedr A"], "Did you mean Feeder A"),
        (["plan", "Feeder A", "--min-voltage", "0.995"], "below the limit of 0.995"),
        (["flow", "missing.m", "--json"], "Cannot read missing.m"),
    ):
        done = run(*args)
        assert done.exit_code == 1 and message in done.output
