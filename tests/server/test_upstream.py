"""The private parts of our dependencies that we rely on. When one changes, read our use of it again.

Then run this test and the one for Aegra with SIGNOFF_TEST_UPDATE=1, which rewrites upstream.json.
"""

import json
import os
import re
from pathlib import Path
from types import ModuleType

import pytest

from signoff import patching
from signoff.errors import Problem
from tests.support.lines import job
from tests.support.server import ROOT

KNOWN = Path(__file__).with_name("upstream.json")


def check_targets(client, runtime):
    found, known = client.chat("probe").say(job("patches")).result["digests"], json.loads(KNOWN.read_text())
    if os.environ.get("SIGNOFF_TEST_UPDATE"):
        KNOWN.write_text(json.dumps(known | {runtime: found}, indent=2, sort_keys=True) + "\n")
    else:
        assert found == known[runtime]


def test_every_target_is_as_it_was_when_we_adapted_it(server):
    check_targets(server.owner, "embedded")


def test_a_target_that_is_gone_is_named():
    with pytest.raises(Problem, match=r"relies on library\.gone, which the installed library does not have"):
        patching.replace(ModuleType("library"), "gone", print)


def test_nothing_is_patched_in_another_way():
    """Assigning to an attribute of something imported, or `setattr`."""
    by_hand = []
    for file in (ROOT / "backend/signoff").rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        imported = re.findall(r"(?m)^from (?:langgraph|aegra)\S* import (.+)", source)
        names = "|".join(
            [r"setattr\(", *(rf"{name}\.[\w.]+ =" for name in re.findall(r"\w+", " ".join(imported)))]
        )
        if imported and file.name != "patching.py" and re.search(rf"(?m)^ *(?:{names})", source):
            by_hand.append(file.name)
    assert by_hand == []
