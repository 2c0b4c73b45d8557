"""Installing outside the checkout: plainly from a wheel, with each extra, and with all from a git URL."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.api.test_own_graphs import FILES
from tests.deploy.journeys import (
    MESSAGES,
    draft_an_order,
    run_every_graph,
    sign_a_change,
    sign_a_mail,
    sign_a_refund,
)
from tests.support.server import ROOT, Server, clean_environment

ENV = {name: value for name, value in clean_environment().items() if name != "PYTHONPATH"}


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def project_files():
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return [name for name in listed if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as it is now, committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(find_uv_bin(), "build", "--out-dir", folder)  # by way of the source archive
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The installs take turns in it, so that their dependencies are compiled only once."""
    folder = tmp_path_factory.mktemp("environment")
    run(find_uv_bin(), "venv", "--seed", "--python", sys.executable, folder)
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line]
    (folder / "pins.txt").write_text("\n".join(pins))
    return folder


def install(source, environment, *options):
    """Leaves nothing in the environment but pip and what `source` needs."""
    options = ["--python", environment, "--exact", "--reinstall-package", "signoff", *options]
    run(find_uv_bin(), "pip", "install", *options, "-c", "pins.txt", source, "pip", cwd=environment)


def signoff(environment, folder, *args):
    return run("env", f"SIGNOFF_HOME={folder / 'home'}", environment / "bin" / "signoff", *args, cwd=folder)


@contextmanager
def serving(environment, folder, **options):
    class Installed(Server):
        def command(self):
            return [environment / "bin" / "signoff", "serve", "--no-browser", "--port", str(self.port)]

    with Installed(folder, PYTHONPATH="", **options) as server, closing(server.owner.http):
        script = re.search(r'src="(/assets/[^"]+)"', server.owner.http.get("/").text)[1]
        assert server.owner.http.get(script).is_success
        yield server


def test_the_wheel_holds_every_file_of_the_package(wheel):
    wanted = {name.removeprefix("backend/") for name in project_files() if name.startswith("backend/")}
    assert wanted | {"signoff/langgraph.json", "signoff/ui/index.html"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


def test_a_plain_install_is_small_and_runs_the_core_and_the_light_apps(wheel, environment, tmp_path):
    install(wheel, environment, "--compile-bytecode")  # as pip does
    files = [Path(folder, name) for folder, _, names in os.walk(environment) for name in names]
    assert sum(file.lstat().st_size for file in files) < 300_000_000
    assert not [file for file in files if {"pandapower", "numpy", "tantivy"} & set(file.parts[-2:])]
    (tmp_path / "refunds.py").write_text(FILES["refunds.py"])
    with serving(environment, tmp_path, graphs={"refunds": "./refunds.py:graph"}) as server:
        assert set(server.owner.get("/api/me")["graphs"]) == {
            "assistant",
            "coder",
            "refunds",
            "report",
            "sql",
        }
        sign_a_refund(server)
        sign_a_change(server.owner)
        sign_a_mail(server)
        run_every_graph(server.owner)
    assert 'pip install ".[grid]"' in signoff(environment, tmp_path, "doctor")
    assert "SqlApproval" in json.loads(signoff(environment, tmp_path, "schema"))["$defs"]


@pytest.mark.parametrize(("extra", "other"), [("documents", "grid"), ("grid", "documents")])
def test_each_extra_works_without_the_other(wheel, environment, tmp_path, extra, other):
    install(f"{wheel}[{extra}]", environment)
    with serving(environment, tmp_path) as server:
        assert {extra, other} & set(server.owner.get("/api/me")["apps"]) == {extra}
        run_every_graph(server.owner)
        if extra == "grid":
            draft_an_order(server.owner)


def test_everything_is_installed_from_a_git_url(repository, environment, tmp_path):
    install(f"signoff[all] @ git+{repository.as_uri()}", environment)
    with serving(environment, tmp_path) as server:
        assert set(server.owner.get("/api/me")["graphs"]) == set(MESSAGES)
        sign_a_change(server.owner)
        draft_an_order(server.owner)
        run_every_graph(server.owner)


def test_building_without_node_says_so(repository, tmp_path):
    command = [find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path]
    done = subprocess.run(
        command, cwd=repository, env=ENV | {"PATH": os.devnull}, capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "needs Node 20 or newer" in done.stderr
