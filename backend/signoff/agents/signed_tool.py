"""A function that runs only once a person has signed its arguments."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from signoff.approvals import Action, ApprovalRequest, Effect, Outcome, ToolCall, sign_off
from signoff.ledger.engine import dump_json
from signoff.sources import Sources


class SignedTool(BaseTool):
    """A LangChain tool with no way to run unsigned. In a node of your own, `await tool.propose(...)`."""

    action: Action[Any]
    response_format: Any = "content_and_artifact"

    async def propose(self, /, **arguments: Any) -> Outcome[Any]:
        """What the function returned is in `outcome.result["value"]`."""
        return await sign_off(self.action, arguments)

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        # `sign_off` checks the arguments, and strictly.
        return (tool_input,), {}

    def _run(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{self.name} waits for a person, so call it with ainvoke.")

    async def _arun(self, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        outcome = await self.propose(**arguments)
        signed = outcome.arguments.model_dump(mode="json")
        told = f"{outcome.message} Arguments: {dump_json(signed)}"
        if outcome.status == "done":
            told += f" Result: {dump_json(outcome.result.get('value'))}"
        elif outcome.status in ("rejected", "unknown"):
            told += " Do not call it again with these arguments."
        about = {"name": self.name, "arguments": signed, "status": outcome.status, "message": outcome.message}
        return told, {"outcome": about}


def needs_sign_off(function: Callable[..., Any] | StructuredTool) -> SignedTool:
    """Make a tool of a function with typed parameters and a docstring, or guard a LangChain `@tool`.

    The function may block, or be async. It raises `Problem` to say that it did nothing; after any other
    error or a crash, the outcome is `unknown` and it is not run again.
    """
    if isinstance(function, StructuredTool):
        plain = function
    elif inspect.iscoroutinefunction(function):
        plain = StructuredTool.from_function(coroutine=function)
    else:
        plain = StructuredTool.from_function(function)
    work, schema = plain.func or plain.coroutine, plain.args_schema
    if not (work and isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise TypeError(f"{plain.name} needs typed parameters.")
    if hidden := set(inspect.signature(work).parameters) - set(plain.args):
        raise TypeError(f"{plain.name} takes {', '.join(sorted(hidden))}, which a person could not sign.")

    def describe(args: BaseModel, _: Sources) -> ApprovalRequest:
        call = ToolCall(name=plain.name, args=args.model_dump(mode="json"))
        purpose = plain.description.strip().partition("\n")[0]
        return ApprovalRequest(question=f"Run {plain.name}? {purpose}".strip(), tool_calls=[call])

    @functools.wraps(work)  # so that two functions of one name are told apart
    def perform(args: BaseModel, _: Effect) -> dict[str, Any]:
        value = work(**dict(args))
        value = asyncio.run(value) if inspect.iscoroutine(value) else value
        return {"value": to_jsonable_python(value, fallback=str, bytes_mode="base64")}

    action = Action(name=plain.name, arguments=schema, describe=describe, perform=perform)
    return SignedTool(
        name=plain.name,
        description=plain.description,
        args_schema=schema,
        return_direct=plain.return_direct,
        action=action,
    )
