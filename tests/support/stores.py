"""A graph that uses the store in each way that LangGraph offers, and what must hold of it on any runtime."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime

STORES = {"stores": f"{__file__}:graph"}


class State(MessagesState):
    seen: dict[str, Any]


def places(items):
    return sorted([*item.namespace, item.key] for item in items)


async def write(state, runtime: Runtime):
    if key := state["messages"][-1].content:
        await runtime.store.aput(("notes", "kept"), key, {"by": "graph"})
    return {"seen": {"async": places(await runtime.store.asearch((), limit=100))}}


def read_in_a_thread(state):
    store = get_store()
    with ThreadPoolExecutor() as pool:
        items = pool.submit(store.search, (), limit=100).result()
    return {"seen": state["seen"] | {"thread": places(items), "roots": store.list_namespaces(max_depth=1)}}


inner = StateGraph(State).add_node(read_in_a_thread).add_edge(START, "read_in_a_thread").compile()
graph = StateGraph(State).add_sequence([write, ("inner", inner)]).add_edge(START, "write").compile()


def seen_by_graph(client, writing=""):
    seen = client.chat("stores").say(writing)["seen"]
    assert seen["async"] == seen["thread"]
    return seen


def seen_by_sdk(client, *prefix):
    items = client.post("/store/items/search", namespace_prefix=prefix, limit=100)["items"]
    return sorted([*item["namespace"], item["key"]] for item in items)


def put(client, namespace, key):
    item = {"namespace": namespace, "key": key, "value": {"by": "sdk"}}
    client.http.put("/store/items", json=item).raise_for_status()


def check_teams_have_stores_of_their_own(server, label_of):
    teams = [f"t{uuid.uuid4().hex[:8]}" for _ in range(2)]
    north, south = (server.user(f"{team}-user", team=team) for team in teams)
    with north.http, south.http:
        put(north, ["lists"], "tools")
        put(south, ["lists"], "secrets")
        whole = [["lists", "tools"], ["notes", "kept", "fuses"]]
        assert seen_by_graph(north, "fuses") == {
            "async": whole,
            "thread": whole,
            "roots": [["lists"], ["notes"]],
        }
        assert seen_by_sdk(north) == whole
        assert seen_by_graph(south)["async"] == seen_by_sdk(south) == [["lists", "secrets"]]

        item = north.get("/store/items", namespace="notes.kept", key="fuses")
        assert (item["namespace"], item["value"]) == (["notes", "kept"], {"by": "graph"})
        listings = {"{}": [["lists"], ["notes", "kept"]], '{"prefix": ["*", "kept"]}': [["notes", "kept"]]}
        listings |= {'{"suffix": ["kept"], "max_depth": 1}': [["notes"]], '{"suffix": ["*", "lists"]}': []}
        for options, expected in listings.items():
            assert north.post("/store/namespaces", **json.loads(options))["namespaces"] == expected

        label = label_of(teams[0])
        assert seen_by_sdk(north, *label, "lists") == [["lists", "tools"]]
        assert seen_by_sdk(south, *label) == []
        south.http.request("DELETE", "/store/items", json={"namespace": [*label, "lists"], "key": "tools"})
        north.http.request("DELETE", "/store/items", json={"namespace": ["notes", "kept"], "key": "fuses"})
        assert seen_by_graph(north)["async"] == [["lists", "tools"]]
