"""A graph for testing the shared steps. Its message is JSON: {"do": STEP, ...}.

Its action appends a line to a file, which nothing but the ledger keeps from happening twice.
"""

import asyncio
import hashlib
import inspect
import json
import time
from pathlib import Path

from langgraph.types import Send
from pydantic import BaseModel, Field

from signoff import llm
from signoff.approvals import (
    Action,
    ApprovalRequest,
    Choice,
    Input,
    MultiFieldRequest,
    ask,
    request_review,
    sign_off,
)
from signoff.errors import Problem, Refused, Stale
from signoff.patching import RELIED_ON
from signoff.tools import tool
from signoff.workflow import BEGIN, FINISH, TurnState, question_text, reply, workflow


class Line(BaseModel):
    path: str
    text: str
    seconds: float = 0


def describe(args, sources):
    if args.text == "forbidden":
        raise Refused("That text is forbidden.")
    return ApprovalRequest(
        question=f"Append {args.text}?", tool_calls=[{"name": "append", "args": dict(args)}]
    )


def add_line(path, text):
    with Path(path).open("a") as file:
        file.write(f"{text}\n")


def perform(args, effect):
    stale = Path(f"{args.path}.stale")
    if stale.exists():
        stale.unlink()
        raise Stale("The file has changed.")
    add_line(args.path, args.text)
    time.sleep(args.seconds)
    if args.text == "break":
        raise OSError("the line went dead")
    return {"appended": args.text}


APPEND = Action(name="append", arguments=Line, describe=describe, perform=perform)


class Reading(BaseModel):
    path: str
    seconds: float = Field(default=0, ge=0, le=5)


@tool(timeout=0.5, last_good_seconds=60)
def read_file(args: Reading, sources):
    time.sleep(args.seconds)
    return Path(args.path).read_text()


@tool(per_minute=2)
def scarce(args: Reading, sources):
    return sources.team


class Colour(BaseModel):
    colour: str


class State(TurnState):
    job: dict


async def plan(state):
    job = json.loads(question_text(state))
    await asyncio.sleep(job.get("wait", 0))
    return {"job": job}


def choose(state):
    job = state["job"]
    if job["do"] == "parallel":
        return [Send("one", {"path": job["path"], "text": text}) for text in job["texts"]]
    return job["do"]


async def append(state):
    """Several approvals in one node."""
    job = state["job"]
    for text in job["texts"]:
        outcome = await sign_off(APPEND, Line(path=job["path"], text=text, seconds=job.get("seconds", 0)))
    return reply(outcome.message, outcome.status, **outcome.result)


async def one(line):
    outcome = await sign_off(APPEND, line)
    return reply(outcome.message, outcome.status)


def not_taken(name):
    if name == "taken":
        raise Problem("That name is taken.")


async def questions(state):
    size = await ask(
        Choice(question="Size?", options=[{"value": size, "label": size} for size in ("S", "L")])
    )
    name = await ask(Input(question="Name?"), check=not_taken)
    form = {"type": "object", "properties": {"count": {"type": "integer"}}, "additionalProperties": False}
    return reply(
        "Thanks.", size=size, name=name, more=await ask(MultiFieldRequest(question="More?", form=form))
    )


async def use_tool(state):
    result = await {"read_file": read_file, "scarce": scarce}[state["job"]["tool"]](state["job"]["args"])
    return reply(result.value, age=result.age_seconds) | {"degraded": result.degraded}


async def use_model(state):
    if state["job"].get("prose"):
        return reply(await llm.generate_text("writer", "Write.", "Go.", stream=True))
    colour = await llm.structured("router", Colour, "Pick.", "Go.")
    return reply(colour.colour, tokens=await llm.tokens_used())


async def echo(state):
    job = state["job"]
    if "mark" in job:
        await asyncio.to_thread(add_line, job["mark"], "started")
    await asyncio.sleep(job.get("seconds", 0))
    if job.get("review"):
        await request_review("Please look at this answer.")
    return reply(job["text"])


async def patches(state):
    return reply("Listed.", digests={name: digest_of(target) for name, target in RELIED_ON.items()})


def digest_of(target):
    """Of the source of a function or a class. Any other object only has to be there, and of its type."""
    try:
        source = inspect.getsource(target if callable(target) else type(target))
    except (TypeError, OSError):
        return type(target).__name__
    return hashlib.sha256(source.encode()).hexdigest()[:12]


builder = workflow(State)
steps = [patches, append, one, questions, use_tool, use_model, echo]
builder.add_node(plan).add_edge(BEGIN, "plan")
builder.add_conditional_edges("plan", choose, [step.__name__ for step in steps])
for step in steps:
    builder.add_node(step).add_edge(step.__name__, FINISH)
graph = builder.compile(name="probe")
