"""Puts the built UI and langgraph.json into the package."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_NODE = (
    "Building Signoff needs Node 20 or newer with npm, for its UI, and they are not on the PATH. "
    "Install them from https://nodejs.org, or install a Signoff wheel, which needs neither."
)


class BuildUi(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "wheel" and version != "editable":
            build_data["force_include"]["langgraph.json"] = "signoff/langgraph.json"
        frontend = Path(self.root, "frontend")
        # A source archive holds the built UI in place of its sources.
        if not frontend.is_dir() or (version == "editable" and os.environ.get("SIGNOFF_SKIP_UI_BUILD")):
            return
        if not (shutil.which("node") and shutil.which("npm")):
            raise SystemExit(NO_NODE)
        packages = frontend / "node_modules"
        were_installed = packages.exists()
        if subprocess.run(["node", "scripts/setup.mjs", "--ui"], cwd=self.root).returncode:
            raise SystemExit("The UI could not be built. The cause is shown above.")
        if not were_installed:  # They would stay in a container's image.
            shutil.rmtree(packages, ignore_errors=True)
