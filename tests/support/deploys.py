"""Graphs whose signed tools depend on more than their arguments. The message is the file that they write."""

import time
from dataclasses import dataclass
from pathlib import Path

import httpx
from langchain.agents import create_agent
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import get_runtime
from pydantic import BaseModel, SecretStr

from signoff import (
    BEGIN,
    FINISH,
    SignoffMiddleware,
    TurnState,
    configured_model,
    needs_sign_off,
    new_workflow,
    question_text,
    reply,
)


@dataclass
class Target:
    env: str = "production"


class Account(BaseModel):
    env: str = "production"
    api_key: SecretStr = SecretStr("")


@needs_sign_off
def deploy(path: str, note: str = "") -> str:
    """Deploy."""
    context, configurable = get_runtime().context, get_config()["configurable"]
    key = context.api_key.get_secret_value() if isinstance(context, Account) else "-"
    caller = configurable["langgraph_auth_user"].display_name
    with Path(path).open("a") as file:
        print(context.env, configurable.get("region", "-"), key, caller, sep=",", file=file)
    return "Deployed."


async def propose(state: MessagesState):
    outcome = await deploy.propose(path=state["messages"][-1].text)
    return {"messages": [("ai", f"{outcome.status} in {get_runtime().context.env}")]}


def with_context(schema):
    return StateGraph(MessagesState, schema).add_node(propose).add_edge(START, "propose").compile()


deploys, accounts = with_context(Target), with_context(Account)
agent = create_agent(configured_model(), [deploy], middleware=[SignoffMiddleware()], context_schema=Target)

client = httpx.AsyncClient()


@needs_sign_off
async def fetch(url: str) -> int:
    """Fetch a page."""
    return (await client.get(url)).status_code


async def fetch_twice(state: TurnState):
    """The client is shared with the graph's own unsigned steps."""
    url = question_text(state)
    await client.get(url)
    return reply("Fetched.", code=(await fetch.propose(url=url)).result.get("value"))


async def break_after_acting(state: TurnState):
    await fetch.propose(url=question_text(state))
    raise RuntimeError("the next step broke")


def hang_on_a_thread(state: TurnState):
    """As a blocking client does, when its model has hung."""
    while not Path(question_text(state)).exists():
        time.sleep(0.2)
    return reply("Released.")


def of_one(step):
    builder = new_workflow(TurnState).add_node("step", step)
    return builder.add_edge(BEGIN, "step").add_edge("step", FINISH).compile(name=step.__name__)


fetches, breaks, hangs = of_one(fetch_twice), of_one(break_after_acting), of_one(hang_on_a_thread)
