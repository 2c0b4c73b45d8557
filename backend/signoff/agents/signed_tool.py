"""A function that runs only once a person has signed its arguments."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, overload

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from signoff.approvals import Action, ApprovalRequest, Effect, Outcome, ToolCall, sign_off
from signoff.approvals.actions import Result
from signoff.approvals.arguments import as_json
from signoff.approvals.places import NoThread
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
        try:
            outcome = await self.propose(**arguments)
        except NoThread as refusal:
            about = {"name": self.name, "arguments": arguments, "status": "refused", "code": refusal.code}
            return refusal.message, {"outcome": about | {"message": refusal.message}}
        signed = outcome.arguments.model_dump(mode="json")
        told = f"{outcome.message} Arguments: {dump_json(signed)}"
        if outcome.status == "done":
            told += f" Result: {dump_json(outcome.result.get('value'))}"
        elif outcome.status in ("rejected", "unknown"):
            told += " Do not call it again with these arguments."
        about = {"name": self.name, "arguments": signed, "status": outcome.status, "message": outcome.message}
        return told, {"outcome": about}


def _as_result(value: Any) -> Result:
    return {"value": to_jsonable_python(value, fallback=str, bytes_mode="base64")}


async def _awaited_result(value: Awaitable[Any]) -> Result:
    return _as_result(await value)


def _perform(work: Callable[..., Any], args: BaseModel, _: Effect) -> Result | Awaitable[Result]:
    value = work(**dict(args))
    return _awaited_result(value) if inspect.isawaitable(value) else _as_result(value)


Function = Callable[..., Any] | StructuredTool


@overload
def needs_sign_off(function: Function, *, name: str | None = None) -> SignedTool: ...
@overload
def needs_sign_off(*, name: str) -> Callable[[Function], SignedTool]: ...
def needs_sign_off(function: Function | None = None, *, name: str | None = None) -> Any:
    """Make a tool of a function with typed parameters and a docstring, or guard a LangChain `@tool`.

    The function may block, or be async. It raises `Problem` to say that it did nothing; after any other
    error or a crash, the outcome is `unknown` and it is not run again. `name` replaces the function's own,
    so that the tools of one factory can be told apart.
    """
    if function is None:
        return functools.partial(needs_sign_off, name=name)
    if isinstance(function, StructuredTool):
        plain = function
    elif inspect.iscoroutinefunction(function):
        plain = StructuredTool.from_function(coroutine=function)
    else:
        plain = StructuredTool.from_function(function)
    plain = plain.model_copy(update={"name": name or plain.name})
    work, schema = plain.func or plain.coroutine, plain.args_schema
    if not (work and isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise TypeError(f"{plain.name} needs typed parameters.")
    if hidden := set(inspect.signature(work).parameters) - set(plain.args):
        raise TypeError(f"{plain.name} takes {', '.join(sorted(hidden))}, which a person could not sign.")

    def describe(args: BaseModel, _: Sources) -> ApprovalRequest:
        call = ToolCall(name=plain.name, args=as_json(args))
        purpose = plain.description.strip().partition("\n")[0]
        return ApprovalRequest(question=f"Run {plain.name}? {purpose}".strip(), tool_calls=[call])

    perform = functools.partial(_perform, work)
    action = Action(name=plain.name, arguments=schema, describe=describe, perform=perform)
    return SignedTool(
        name=plain.name,
        description=plain.description,
        args_schema=schema,
        return_direct=plain.return_direct,
        action=action,
    )
