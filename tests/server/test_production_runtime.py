"""LangGraph's image cannot be started here, so its Python half is run by itself."""

import json
import subprocess
import sys

from tests.support.server import ROOT, clean_environment


def test_answers_are_queued_and_copies_and_prunes_reach_the_ledger(tmp_path):
    env = clean_environment() | {
        "SIGNOFF_HOME": str(tmp_path),
        "LANGGRAPH_RUNTIME_EDITION": "postgres",
        "LANGGRAPH_AUTH": json.dumps({"path": "signoff.server.auth:auth"}),
        "LANGSERVE_GRAPHS": json.dumps({"sql": "signoff.apps.database.sql.graph:graph"}),
        "DATABASE_URI": "unused",
        "REDIS_URI": "unused",
    }
    script = ROOT / "tests/server/production_runtime.py"
    done = subprocess.run(
        [sys.executable, "-P", script], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "queued": [True, False, 0],
        "authors of the copy": ["owner"],
        "requests": ["approved", "withdrawn"],
    }
