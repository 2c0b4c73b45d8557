"""A user's graphs, written for the first release. They must run unchanged, so do not modernise them."""

import asyncio
import json
import time
from pathlib import Path

from langgraph.config import get_config, get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from signoff import BEGIN, FINISH, TurnState, needs_sign_off, new_workflow, question_text, reply


def one_step(node):
    builder = new_workflow(TurnState).add_node("step", node)
    return builder.add_edge(BEGIN, "step").add_edge("step", FINISH).compile(name=node.__name__)


def ask_plainly(state):
    return {"messages": [{"role": "assistant", "content": f"Hello, {interrupt('Your name?')}."}]}


async def keep_notes(state):
    if question_text(state) != "list":
        await get_store().aput(("notes", "kept"), question_text(state), {"by": "graph"})
    return reply(json.dumps(sorted(item.key for item in await get_store().asearch(("notes",)))))


async def wait_for_upgrade(state):
    await asyncio.to_thread(Path("slow.started").touch)
    if not await asyncio.to_thread(Path("upgraded").exists):
        await asyncio.sleep(300)
    return reply(f"Went on with {question_text(state)}.")


@needs_sign_off
def transfer(how: str) -> str:
    """Send money down a line that breaks or hangs."""
    with Path("transfers.log").open("a") as log:
        print(how, file=log)
    if how == "hang":
        time.sleep(300)
    raise OSError("the line went dead")


async def propose_transfer(state):
    outcome = await transfer.propose(how=question_text(state))
    return reply(outcome.message, outcome.status)


@needs_sign_off
def deploy() -> str:
    """Deploy where the configuration says."""
    return get_config()["configurable"].get("env", "production")


async def propose_deploy(state):
    return reply((await deploy.propose()).result["value"])


plain = StateGraph(MessagesState).add_node(ask_plainly).add_edge(START, "ask_plainly").compile()
notes, slow, risky, deploys = map(one_step, (keep_notes, wait_for_upgrade, propose_transfer, propose_deploy))
