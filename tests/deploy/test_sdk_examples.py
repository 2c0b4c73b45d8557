"""The examples in docs/sdk.md, run as they stand on the page."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.server import ROOT, clean_environment

SDK = ROOT / "frontend" / "node_modules" / "@langchain" / "langgraph-sdk"
PAGE = (ROOT / "docs" / "sdk.md").read_text(encoding="utf-8")
RUNNERS = {
    "python": [sys.executable, "-"],
    "js": ["node", "--input-type=module"],
    "bash": ["bash", "-euo", "pipefail"],
}
EXAMPLES = re.findall(rf"```({'|'.join(RUNNERS)})\n(.*?)```\s+```text\n(.*?)```", PAGE, re.DOTALL)


def test_no_example_is_left_out():
    assert len(EXAMPLES) == len(re.findall(r"```(?!text)\w+", PAGE)) >= len(RUNNERS)


@pytest.mark.parametrize(("language", "code", "shown"), EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_an_example_prints_what_the_page_shows(server, language, code, shown):
    if language == "js" and not SDK.exists():
        pytest.skip("The JavaScript SDK is not installed: run `npm run setup`")
    if language == "bash" and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    env = clean_environment() | {"SIGNOFF_URL": server.url, "SIGNOFF_TOKEN": server.token}
    done = subprocess.run(
        RUNNERS[language], input=code, cwd=ROOT / "frontend", env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == shown
