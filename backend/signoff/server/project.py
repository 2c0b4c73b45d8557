"""The `langgraph.json` in force, and the graphs that it lists."""

import json
import os
import uuid
from functools import cache
from pathlib import Path
from typing import Any

from signoff.errors import Problem

PACKAGE = Path(__file__).parents[1]
_OUR_SOURCE = "./backend/signoff/"
# Every server derives a graph's default assistant id from this.
_ASSISTANT_NAMESPACE = uuid.UUID("6ba7b821-9dad-11d1-80b4-00c04fd430c8")


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Problem(f"{path} cannot be read: {error}") from error
    if not isinstance(config, dict) or not isinstance(config.get("graphs"), dict):
        raise Problem(f'{path} needs a "graphs" object.')
    return config


def importable(target: str, folder: Path) -> str:
    """Our own files by module name, which also works from a wheel; other files by absolute path."""
    location, _, name = target.rpartition(":")
    inside = location.removeprefix(_OUR_SOURCE)
    if inside != location and (PACKAGE / inside).is_file():
        return f"signoff.{inside.removesuffix('.py').replace('/', '.')}:{name}"
    return f"{(folder / location).as_posix()}:{name}" if location.endswith(".py") else target


def load_project(users_config: Path | None) -> dict[str, Any]:
    """Our configuration, with the graphs of the user's `langgraph.json` added to ours."""
    packaged = PACKAGE / "langgraph.json"
    files = [packaged if packaged.is_file() else PACKAGE.parents[1] / "langgraph.json"]
    if users_config or Path("langgraph.json").is_file():
        files.append((users_config or Path("langgraph.json")).absolute())
    config = read_config(files[0])
    for file in files:
        for graph_id, entry in read_config(file)["graphs"].items():
            spec = entry if isinstance(entry, dict) else {"path": entry}
            config["graphs"][graph_id] = spec | {"path": importable(spec["path"], file.parent)}
    config["auth"]["path"] = importable(config["auth"]["path"], PACKAGE)
    config["http"]["app"] = importable(config["http"]["app"], PACKAGE)
    return config


@cache
def graph_ids() -> list[str]:
    """The graphs that this server runs."""
    if listed := os.environ.get("LANGSERVE_GRAPHS"):
        return list(json.loads(listed))
    return list(read_config(Path(os.environ.get("AEGRA_CONFIG", "langgraph.json")))["graphs"])


@cache
def _graphs_by_assistant() -> dict[str, str]:
    return {
        name: graph for graph in graph_ids() for name in (graph, str(uuid.uuid5(_ASSISTANT_NAMESPACE, graph)))
    }


def graph_of(assistant_id: object) -> str | None:
    """None for an assistant that a user made."""
    return _graphs_by_assistant().get(str(assistant_id))
