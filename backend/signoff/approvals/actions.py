"""Actions on the outside world, and the one place that carries them out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import structlog
from pydantic import BaseModel
from sqlalchemy import Connection

from signoff.app import load
from signoff.approvals.questions import Proposal
from signoff.errors import Conflict, Forbidden, Problem, Stale, Uncertain
from signoff.ledger import exclusive, people, reading, requests, transaction
from signoff.ledger.people import User
from signoff.ledger.requests import Request
from signoff.redaction import redact
from signoff.registry import enabled_apps
from signoff.sources import Sources
from signoff.validation import validate_strictly

Args = TypeVar("Args", bound=BaseModel)
MOST_ATTEMPTS = 5
log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Effect:
    """One signed action, as `perform` and `recover` see it."""

    _request: Request
    sources: Sources

    @property
    def key(self) -> str:
        """The same on every attempt, and on no other action: use it as an idempotency key."""
        return self._request.request_id

    @property
    def signed(self) -> dict[str, Any]:
        """The question as the signer saw it."""
        return self._request.value

    @property
    def signed_by(self) -> str:
        return str(self._request.decided_by)

    @property
    def requested_by(self) -> str:
        return self._request.requested_by

    @property
    def trace_id(self) -> str:
        return self._request.trace_id

    @property
    def memo(self) -> dict[str, Any]:
        """What the attempt before this one gave to `remember`."""
        return self._request.memo or {}

    def remember(self, memo: dict[str, Any]) -> None:
        """Store a note for `recover`, durably. Call it before committing, outside any ledger transaction."""
        with transaction() as db:
            requests.change(db, self._request, memo=memo)


@dataclass(frozen=True, kw_only=True)
class Action(Generic[Args]):
    """Something that happens only once it is signed. Define it at module level; its functions may block.

    `describe` checks and previews, and changes nothing. `perform` acts and returns a JSON object; a
    `Problem` from it means that nothing was done, unless it is `Uncertain`. After a crash or any other
    error, `recover` returns the result if the action happened and None if it surely did not. Without
    `recover`, the outcome is `unknown`. Raise `version` when the same arguments come to mean something else.
    """

    name: str
    arguments: type[Args]
    describe: Callable[[Args, Sources], Proposal]
    perform: Callable[[Args, Effect], dict[str, Any]]
    recover: Callable[[Args, Effect], dict[str, Any] | None] | None = None
    version: int = 1
    fenced: bool = False
    """`perform` calls `effect.remember` before its point of no return: a replaced attempt stops there."""

    def __post_init__(self) -> None:
        # A signed request names its action, so one name must never mean two things.
        known = _actions.get(self.name)
        if known and _source_of(known.perform) != _source_of(self.perform):
            raise ValueError(f"Two different actions are named {self.name}.")
        _actions[self.name] = self

    @cached_property
    def argument_schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema() | {"additionalProperties": False}


_actions: dict[str, Action[Any]] = {}


def load_actions() -> None:
    """An app's actions can then be carried out even if no graph has imported them."""
    for app in enabled_apps():
        for action in app.actions.values():
            load(action)


def check_arguments(action_name: str, values: Any) -> None:
    if action_name not in _actions:
        raise Problem(f"The action {action_name} no longer exists.")
    validate_strictly(_actions[action_name].arguments, values)


def _source_of(function: Callable[..., Any]) -> object:
    # The server loads a graph's file again when another graph has already imported it.
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    return (code.co_name, code.co_firstlineno, code.co_code) if code else type(function).__name__


@dataclass(frozen=True, kw_only=True)
class Outcome(Generic[Args]):
    """How a proposal ended. `status` is done, rejected, expired, refused, failed or unknown."""

    status: str
    arguments: Args  # as signed, so after any edit
    message: str  # one sentence for the person
    result: dict[str, Any] = field(default_factory=dict)
    decided_by: str | None = None
    comment: str | None = None
    request_id: str | None = None


def carry_out(team: str, request_id: str) -> Request:
    """Apply an approved action, from what the ledger holds. Any caller, any number of times: it acts once."""
    with exclusive(request_id):
        with transaction() as db:
            request = requests.get(db, team, request_id)
            if request.status != "approved":
                return request
            requests.note(db, request, "effect_start", None, attempt=request.attempts + 1)
            requests.change(db, request, attempts=request.attempts + 1)
            sources = people.sources(db, team)
        outcome: dict[str, Any]
        try:
            status, outcome = "done", {"result": _attempt(Effect(request, sources))}
        except Problem as problem:
            status = "stale" if isinstance(problem, Stale) else "failed"
            status = "unknown" if isinstance(problem, Uncertain) else status
            outcome = {"message": redact(problem.message), "code": problem.code}
        with transaction() as db:
            requests.note(db, request, "effect", None, status=status, action=request.action, **outcome)
            return requests.change(db, request, status=status, outcome=outcome, due_at=None)


def _attempt(effect: Effect) -> dict[str, Any]:
    request = effect._request
    signed = request.action or {}
    action = _actions.get(signed["name"])
    if action is None or action.version != signed["version"]:
        changed = f"The action {signed['name']} has changed or gone since it was proposed."
        raise (Uncertain if request.attempts else Stale)(changed)
    # We hold the lock, so an earlier attempt was cut off.
    if (
        request.attempts
        and (result := _recover(action, effect, "The server stopped while acting.")) is not None
    ):
        return result
    if request.attempts >= MOST_ATTEMPTS:
        raise Problem(f"The action was cut off {MOST_ATTEMPTS} times. Nothing was done.")
    arguments = validate_strictly(action.arguments, signed["args"])
    try:
        return action.perform(arguments, effect)
    except Problem:
        raise
    except Exception as error:
        log.exception("action failed", trace_id=request.trace_id, action=action.name)
        cause = f"{type(error).__name__}: {error}"
    with reading() as db:
        remembered = Effect(requests.get(db, request.team, request.request_id), effect.sources)
    if (result := _recover(action, remembered, f"The action broke off ({cause}).")) is None:
        raise Problem(f"The action failed ({cause}). Nothing was done.")
    return result


def _recover(action: Action[Any], effect: Effect, cause: str) -> dict[str, Any] | None:
    unknown = Uncertain(f"{cause} It may or may not have happened: check, then settle it in the inbox.")
    if action.recover is None:
        raise unknown
    try:
        return action.recover(
            validate_strictly(action.arguments, (effect._request.action or {})["args"]), effect
        )
    except Exception as error:
        raise unknown from error


def settle(db: Connection, user: User, request_id: str, happened: bool, comment: str | None) -> Request:
    """A person has looked, and says whether an `unknown` action took place. It is not run again."""
    request = requests.get(db, user.team, request_id)
    if not user.may_sign:
        raise Forbidden("Only an approver or the owner can settle an outcome.")
    if request.status != "unknown":
        raise Conflict(f"There is nothing to settle: the request is {request.status}.")
    status = "done" if happened else "failed"
    message = f"{user.name} found that it {'happened' if happened else 'did not happen'}."
    requests.note(db, request, "effect", user.name, status=status, settled=True, comment=comment)
    return requests.change(db, request, status=status, outcome={"message": message, "comment": comment})
