"""The order book. Each change is one transaction with its audit record, under the team's lock."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from signoff.approvals import Effect
from signoff.apps import grid
from signoff.apps.grid.dispatch.orders.positions import load_positions, save_positions
from signoff.apps.grid.dispatch.orders.sheet import STATUSES, IssuedOrder, OrderSummary, Text, Worded
from signoff.apps.grid.network.model import Order, State
from signoff.errors import Conflict, NotFound, Stale
from signoff.ledger import audit, exclusive, reading, records, transaction
from signoff.ledger.people import User
from signoff.sources import Sources

if TYPE_CHECKING:
    from signoff.apps.grid.network.network import Network

# Lists read summaries, and the conflict check reads claims, so neither loads whole orders.
SUMMARY, ORDER, DRAFT, CLAIM, BY_REQUEST = (
    "order_summary",
    "order",
    "order_draft",
    "order_claim",
    "order_request",
)


class NoSuchOrder(Worded, NotFound):
    pass


class TooLate(Worded, Conflict):
    pass


def one_at_a_time(team: str) -> AbstractContextManager[None]:
    """Checks take too long to hold a transaction, and nothing may change between a check and its record."""
    return exclusive(f"grid:{team}")


def get_order(db: Connection, team: str, number: int) -> IssuedOrder:
    if (value := records.get(db, team, ORDER, str(number))) is None:
        raise NoSuchOrder(f"There is no order {number}.", f"没有 {number} 号操作票。")
    return IssuedOrder.model_validate(value)


def list_orders(
    db: Connection, team: str, statuses: Collection[str], limit: int, offset: int = 0
) -> tuple[list[OrderSummary], int]:
    """Newest first, with the total."""
    if statuses:
        fitting = [each for each in records.values(db, team, SUMMARY) if each["status"] in statuses]
        values, total = fitting[offset : offset + limit], len(fitting)
    else:
        values, total = records.values(db, team, SUMMARY, limit, offset), records.count(db, team, SUMMARY)
    return [OrderSummary.model_validate(value) for value in values], total


def active_numbers(db: Connection, team: str) -> list[int]:
    return [claim["number"] for claim in records.values(db, team, CLAIM)]


def claimed_switches(team: str, network: "Network") -> list[str]:
    with reading() as db:
        claims = [claim for claim in records.values(db, team, CLAIM) if claim["network"] == network.digest]
    return [key for claim in claims for key in claim["touches"] if key.startswith("switch:")]


def conflict_with(team: str, network: "Network", order: Order) -> Text | None:
    with reading() as db:
        claims = records.values(db, team, CLAIM)
    for claim in claims:
        if claim["network"] == order.network and (shared := sorted({*claim["touches"]} & {*order.touches})):
            label, name = claim["label"], network.device(shared[0]).name
            return Text(
                text=f"It conflicts with order {label}, which is in progress and also involves {name}. "
                "Finish or cancel that order first.",
                text_zh=f"与执行中的操作票 {label} 冲突，两者都涉及 {name}。请先执行完或作废该票。",
            )
    return None


def _claim(db: Connection, team: str, order: IssuedOrder, draft: Order) -> None:
    key, claim = str(order.number), {"number": order.number, "label": order.label}
    records.put(db, team, DRAFT, key, draft.model_dump(mode="json"))
    records.put(db, team, CLAIM, key, claim | draft.model_dump(include={"touches", "network"}))


def _narrowed(network: "Network", state: State, draft: Order, done: int) -> Order:
    """Once load has been moved, the rest of its feeders is free again, as for a fault elsewhere."""
    rest = grid.recheck(network, state, draft, done)
    touches = {*rest.touches, *(step.device.key for step in draft.steps)}
    return draft.model_copy(update={"touches": sorted(touches)}) if rest.ok else draft


def issued_for(effect: Effect) -> dict[str, Any] | None:
    with reading() as db:
        number = records.get(db, effect.sources.team, BY_REQUEST, effect.key)
        return None if number is None else get_order(db, effect.sources.team, number).brief()


def issue(effect: Effect) -> dict[str, Any]:
    """Number the order exactly as it was signed, if it still fits the network."""
    team, draft = effect.sources.team, Order.model_validate(effect.signed["draft"])
    with one_at_a_time(team):
        now = load_positions(effect.sources)
        failure = grid.recheck(now.network, now.state, draft).failure
        if reason := failure or conflict_with(team, now.network, draft):
            raise Stale(reason.text_zh if effect.signed["language"] == "zh" else reason.text)
        with transaction() as db:
            number = records.count(db, team, SUMMARY) + 1
            people = {"requested_by": effect.requested_by, "signed_by": effect.signed_by}
            entry = {"number": number, "label": f"SO-{number:04d}", "trace_id": effect.trace_id}
            progress = {
                "status": "issued",
                "done": 0,
                "total": len(draft.steps),
                "issued_at": datetime.now(UTC),
            }
            order = IssuedOrder.model_validate(effect.signed | people | entry | progress)
            records.put(db, team, DRAFT, str(number), effect.signed["draft"])
            records.put(
                db, team, CLAIM, str(number), entry | draft.model_dump(include={"touches", "network"})
            )
            records.put(db, team, BY_REQUEST, effect.key, number)
            _save(db, team, order, "order_issued", effect.signed_by)
    return order.brief()


def confirm(sources: Sources, user: User, number: int, step: int) -> IssuedOrder:
    """Record that a step was carried out. An order that no longer fits the network is stopped instead."""
    user.require_writer()
    with one_at_a_time(user.team):
        with reading() as db:
            order = get_order(db, user.team, number)
            draft = Order.model_validate(records.get(db, user.team, DRAFT, str(number)))
        _require_next(order, step)
        now = load_positions(sources)
        failure = grid.recheck(now.network, now.state, draft, order.done).failure
        if not failure:
            state = grid.apply_step(now.network, now.state, draft.steps[step - 1])
            draft = _narrowed(now.network, state, draft, step)
        with transaction() as db:
            if failure:
                order.status, order.reason = "stopped", Text.of(failure)
                _save(db, user.team, order, "order_stopped", user.name, step=step, reason=failure.text)
            else:
                _claim(db, user.team, order, draft)
                save_positions(db, user.team, now, state)
                done = order.steps[step - 1]
                done.confirmed_by, done.confirmed_at = user.name, datetime.now(UTC)
                order.done, order.status = step, "completed" if step == order.total else "in_progress"
                _save(db, user.team, order, "order_step", user.name, step=step, text=done.text)
    if failure:
        raise TooLate(
            f"Order {order.label} is stopped, and step {step} was not recorded. "
            f"{failure.text} Draft a new order.",
            f"操作票 {order.label} 已中止，第 {step} 步未记录。{failure.text_zh}请重新拟票。",
        )
    return order


def cancel(user: User, number: int, reason: str = "") -> IssuedOrder:
    """Steps that were confirmed stay recorded: the switches have moved."""
    user.require_writer()
    with one_at_a_time(user.team), transaction() as db:
        order = get_order(db, user.team, number)
        _require_active(order)
        order.status = "cancelled"
        order.reason = Text(
            text=f"Cancelled by {user.name}. {reason}".strip(), text_zh=f"由 {user.name} 作废。{reason}"
        )
        _save(db, user.team, order, "order_cancelled", user.name, reason=reason)
    return order


def _require_active(order: IssuedOrder) -> None:
    if not order.active:
        english, chinese = STATUSES[order.status]
        raise TooLate(f"Order {order.label} is already {english}.", f"操作票 {order.label} {chinese}。")


def _require_next(order: IssuedOrder, step: int) -> None:
    if not 1 <= step <= order.total:
        raise NoSuchOrder(
            f"Order {order.label} has no step {step}.", f"操作票 {order.label} 没有第 {step} 步。"
        )
    if by := order.steps[step - 1].confirmed_by:
        raise TooLate(f"Step {step} was already confirmed by {by}.", f"第 {step} 步已由 {by} 确认。")
    _require_active(order)
    if step != (due := order.done + 1):
        raise TooLate(f"Steps go in order, and step {due} is next.", f"须按顺序执行，下一步是第 {due} 步。")


def _save(db: Connection, team: str, order: IssuedOrder, event: str, actor: str, **data: Any) -> None:
    key, value = str(order.number), order.model_dump(mode="json")
    records.put(db, team, ORDER, key, value)
    records.put(db, team, SUMMARY, key, {name: value[name] for name in OrderSummary.model_fields})
    if not order.active:
        records.remove(db, team, CLAIM, key)
    audit.record(db, team, order.trace_id, event, actor, order=order.label, status=order.status, **data)
