"""The first release, taken from the repository's history and run with this interpreter."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.server import ROOT

RELEASE = "62ba4bc"
OWN_GRAPHS = {
    "refunds": "./refunds.py:graph",
    "desk": "./desk.py:graph",
    "assistant": "./my_assistant.py:graph",
    **{name: f"./own_graphs.py:{name}" for name in ("plain", "notes", "slow", "risky", "deploys")},
}


def check_out(folder):
    archive = folder / "release.zip"
    command = ["git", "archive", "-o", archive, RELEASE, "backend", "docs/own-graphs.md", "langgraph.json"]
    if not shutil.which("git") or subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.xfail(f"The commit {RELEASE} is not in this clone. Fetch the whole history.")
    shutil.unpack_archive(archive, folder)
    return folder


def write_own_graphs(source, folder):
    """The examples as the release's docs gave them, and a few more in the same manner."""
    page = (source / "docs/own-graphs.md").read_text(encoding="utf-8")
    for code, name in re.findall(r"(?s)```python\n(# (\w+\.py)\n.*?)```", page):
        (folder / name).write_text(code)
    shutil.copy(Path(__file__).with_name("own_graphs.py"), folder)
