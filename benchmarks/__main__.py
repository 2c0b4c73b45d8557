"""Run the benchmarks: `python -m benchmarks [AREA ...] [--data FOLDER]`."""

import argparse
import importlib
import pkgutil
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("areas", nargs="*", help="modules in this folder; default: all")
parser.add_argument("--data", type=Path, help="folder of public data sets (see docs/figures.md)")
options = parser.parse_args()

found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
for area in options.areas or [name for name in found if name != "__main__"]:
    module = importlib.import_module(f"benchmarks.{area}")
    if hasattr(module, "run"):
        print(f"\n== {area}", flush=True)
        for figure in module.run(options.data):
            print(figure, flush=True)
