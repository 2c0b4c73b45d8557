"""`npm start` in a clone that is set up."""

import os
import signal
import subprocess

import httpx
import pytest

from tests.support.server import ROOT, clean_environment, free_port

pytestmark = pytest.mark.skipif(
    not (ROOT / ".venv" / ".done-app").exists(), reason="The clone is not set up: run `npm run setup`"
)


@pytest.mark.parametrize(
    "stop", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)], ids=["ctrl-c", "term"]
)
def test_it_prints_one_line_and_stops_cleanly(tmp_path, stop):
    port = free_port()
    command = ["npm", "--silent", "--prefix", ROOT, "start", "--", "--no-browser", "--port", str(port)]
    env = clean_environment() | {"SIGNOFF_HOME": "data"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=env, start_new_session=True, **pipes) as npm:
        first = npm.stdout.readline()
        send, number = stop
        send(npm.pid, number)
        rest = npm.stdout.read()
    assert first.startswith(f"Signoff is ready: http://127.0.0.1:{port}/#token=")
    assert (rest, npm.returncode) == ("", 0)
    assert (tmp_path / "data").is_dir()
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"http://127.0.0.1:{port}/ok")
