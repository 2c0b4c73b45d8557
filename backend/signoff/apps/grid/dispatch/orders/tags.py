"""Tags that a person hangs outside any order."""

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders import conflicts
from signoff.apps.grid.dispatch.orders.positions import load_positions, save_positions
from signoff.apps.grid.dispatch.orders.sheet import Text, Worded
from signoff.apps.grid.dispatch.orders.store import one_at_a_time
from signoff.apps.grid.network.model import GridProblem, Tag, make_step
from signoff.errors import Forbidden, Refused
from signoff.ledger import audit, transaction
from signoff.ledger.people import User
from signoff.turn import Turn


class TagRefused(Worded, Refused):
    pass


class MayNotUntag(Worded, Forbidden):
    pass


def orders_needing(team: str, keys: list[str]) -> list[str]:
    """The labels of the orders that have yet to operate any of these switches."""
    return [
        order.label
        for order, draft in conflicts.running_orders(team)
        if any(
            step.action in ("open", "close") and step.device.key in keys for step in draft.steps[order.done :]
        )
    ]


def set_tags(turn: Turn, user: User, keys: list[str], tagged: bool) -> tuple[list[str], list[Text]]:
    """A tag only forbids, so anyone who writes may hang one. Lifting it takes someone who may sign.

    Gives the devices' names, and a notice for each order that is suspended.
    """
    from signoff.apps.grid.orders.rules import lifts_a_guard

    user.require_writer()
    if not tagged and not user.may_sign:
        raise MayNotUntag("Only an approver or the owner can remove a tag.", "只有审批人或所有者可以摘牌。")
    with one_at_a_time(user.team):
        now = load_positions(turn.sources)
        state, devices = now.state, [now.network.device(key) for key in keys]
        for device in devices:
            name, tag = device.name, Tag(device=device.key)
            if tagged and not now.network.is_switch(device):
                raise TagRefused(
                    f"Tags go on switches, and {name} is not one.", f"只能给开关挂牌，{name} 不是开关。"
                )
            if tagged:
                state = grid.apply_step(now.network, state, make_step("tag", device))
                state = grid.with_hanging(state, tag, user.name)
            elif tag in state.tags:
                before, state = state, grid.apply_step(now.network, state, make_step("untag", device))
                if reason := lifts_a_guard(now.network, before, state, device):
                    raise GridProblem(reason)
            elif state.is_tagged(device.key):
                raise TagRefused(
                    f"The tag on {name} protects work on isolated equipment. Return that to normal.",
                    f"{name} 的标示牌用于保护检修设备，请通过该设备的恢复操作票摘除。",
                )
            else:
                raise TagRefused(f"{name} has no tag.", f"{name} 没有挂牌。")
        names = [device.name for device in devices]
        upset = conflicts.upset_by(user.team, now.network, state)
        with transaction() as db:
            save_positions(db, user.team, now, state)
            event = "tag_set" if tagged else "tag_removed"
            audit.record(db, user.team, turn.trace_id, event, user.name, devices=names)
            conflicts.suspend(db, user.team, upset, user.name)
    return names, [conflicts.suspension_notice(*each) for each in upset]
