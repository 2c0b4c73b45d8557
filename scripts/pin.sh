#!/bin/sh
# Writes the requirements files from pyproject.toml. Pins stay as they are unless you pass --upgrade.
set -eu
cd "$(dirname "$0")/.."
pin() {
  .venv/bin/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command scripts/pin.sh - "$@"
}
export SIGNOFF_SKIP_UI_BUILD=1
echo '-e .[all,dev]' | pin -o requirements-dev.txt "$@"
grep == requirements-dev.txt > .venv/pins.txt
echo '-e .[all]' | pin -o requirements.txt -c .venv/pins.txt "$@"
