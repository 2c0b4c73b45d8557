"""Tags that a person hangs outside any order."""

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders.book import one_at_a_time
from signoff.apps.grid.dispatch.orders.positions import load_positions, save_positions
from signoff.apps.grid.dispatch.orders.sheet import Worded
from signoff.apps.grid.network.model import Tag, make_step
from signoff.errors import Forbidden, Refused
from signoff.ledger import audit, transaction
from signoff.ledger.people import User
from signoff.turn import Turn


class TagRefused(Worded, Refused):
    pass


class MayNotUntag(Worded, Forbidden):
    pass


def set_tags(turn: Turn, user: User, keys: list[str], tagged: bool) -> list[str]:
    """A tag only forbids, so anyone who writes may hang one. Lifting it takes someone who may sign."""
    user.require_writer()
    if not tagged and not user.may_sign:
        raise MayNotUntag("Only an approver or the owner can remove a tag.", "只有审批人或所有者可以摘牌。")
    with one_at_a_time(user.team):
        now = load_positions(turn.sources)
        state, devices = now.state, [now.network.device(key) for key in keys]
        for device in devices:
            name, tag = device.name, Tag(device=device.key)
            if tagged and device.kind != "switch":
                raise TagRefused(
                    f"Tags go on switches, and {name} is not one.", f"只能给开关挂牌，{name} 不是开关。"
                )
            if tagged:
                state = grid.apply_step(now.network, state, make_step("tag", device))
            elif tag in state.tags:
                state = state.model_copy(update={"tags": [other for other in state.tags if other != tag]})
            elif state.is_tagged(device.key):
                raise TagRefused(
                    f"The tag on {name} protects work on isolated equipment. Return that to normal.",
                    f"{name} 的标示牌用于保护检修设备，请通过该设备的恢复操作票摘除。",
                )
            else:
                raise TagRefused(f"{name} has no tag.", f"{name} 没有挂牌。")
        names = [device.name for device in devices]
        with transaction() as db:
            save_positions(db, user.team, now, state)
            event = "tag_set" if tagged else "tag_removed"
            audit.record(db, user.team, turn.trace_id, event, user.name, devices=names)
    return names
