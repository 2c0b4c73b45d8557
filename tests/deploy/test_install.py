"""Installing from a wheel and from a git URL, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from tests.deploy.journeys import draft_an_order, run_every_graph, sign_a_change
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
    """Both installs take turns in it, so that their dependencies are compiled only once."""
    folder = tmp_path_factory.mktemp("environment")
    run(find_uv_bin(), "venv", "--python", sys.executable, folder)
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line]
    (folder / "pins.txt").write_text("\n".join(pins))
    return folder


def check_install(source, environment, folder):
    uv = [find_uv_bin(), "pip"]
    run(*uv, "uninstall", "--python", environment, "signoff", cwd=folder)
    run(*uv, "install", "--python", environment, "-c", environment / "pins.txt", source, cwd=folder)

    class Installed(Server):
        def command(self):
            return [environment / "bin" / "signoff", "serve", "--no-browser", "--port", str(self.port)]

    with Installed(folder, PYTHONPATH="") as server:
        script = re.search(r'src="(/assets/[^"]+)"', server.owner.http.get("/").text)[1]
        assert server.owner.http.get(script).is_success
        sign_a_change(server.owner)
        draft_an_order(server.owner)
        run_every_graph(server.owner)


def test_the_wheel_holds_every_file_of_the_package(wheel):
    wanted = {name.removeprefix("backend/") for name in project_files() if name.startswith("backend/")}
    assert wanted | {"signoff/langgraph.json", "signoff/ui/index.html"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


def test_installed_from_the_wheel(wheel, environment, tmp_path):
    check_install(wheel, environment, tmp_path)


def test_installed_from_a_git_url(repository, environment, tmp_path):
    check_install(f"git+{repository.as_uri()}", environment, tmp_path)


def test_building_without_node_says_so(repository, tmp_path):
    command = [find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path]
    done = subprocess.run(
        command, cwd=repository, env=ENV | {"PATH": os.devnull}, capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "needs Node 20 or newer" in done.stderr
