"""The private parts of our dependencies that we rely on. When one changes, read server/embedded again."""

import ast
import hashlib
from importlib.metadata import distribution

import pytest

RELIED_ON = {
    ("langgraph_runtime_inmem", "ops.py", "Runs.next"): "1d6907f5d769",
    ("langgraph_runtime_inmem", "ops.py", "Runs.put"): "14b03fb178bb",
    ("langgraph_runtime_inmem", "ops.py", "Threads.set_joint_status"): "767750907141",
    ("langgraph_runtime_inmem", "ops.py", "Threads.search"): "501739cfe5a4",
    ("langgraph_runtime_inmem", "ops.py", "Threads.copy"): "ff80f61c6ea9",
    ("langgraph_runtime_inmem", "database.py", "start_pool"): "d9b64b2dcc14",
    ("langgraph_runtime_inmem", "inmem_stream.py", "StreamManager"): "852a6b13bfd7",
    ("langgraph_runtime_inmem", "routes.py", "get_internal_routes"): "cfbbc0a63426",
    ("langgraph_api", "models/run.py", "create_valid_run"): "5f11ff8278e8",
    ("langgraph_api", "_checkpointer/_adapter.py", "_CustomCheckpointerAdapter"): "28dd44fff634",
}


def digest(package, file, name):
    source = distribution(package).locate_file(f"{package}/{file}").read_text(encoding="utf-8")
    node = ast.parse(source)
    for part in name.split("."):
        node = next(child for child in node.body if getattr(child, "name", None) == part)
    return hashlib.sha256(
        "\n".join(source.splitlines()[node.lineno - 1 : node.end_lineno]).encode()
    ).hexdigest()[:12]


@pytest.mark.parametrize("part", RELIED_ON, ids=lambda part: part[2])
def test_it_is_as_it_was_when_we_adapted_it(part):
    assert digest(*part) == RELIED_ON[part]
