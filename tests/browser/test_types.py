import json
import shutil
import subprocess

import pytest

from signoff.server.schema import public_schema
from tests.support.server import ROOT

FRONTEND = ROOT / "frontend"


def test_the_types_match_the_backends_models(tmp_path):
    if not (shutil.which("node") and (FRONTEND / "node_modules").is_dir()):
        pytest.skip("The front end is not installed: run `npm run setup`.")
    fresh = tmp_path / "types.ts"
    command = ["node", "scripts/generate-types.mjs", fresh]
    subprocess.run(command, cwd=FRONTEND, input=json.dumps(public_schema()), text=True, check=True)
    committed = FRONTEND / "src/api/types.gen.ts"
    assert committed.read_text("utf-8") == fresh.read_text("utf-8"), "Run `npm run types` in frontend/."
