"""Whether an order that passed earlier still fits the network as it is now."""

import numpy as np

from signoff.apps.grid.network.model import Check, Note, Order, State, Verdict, note
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.network.state import apply_step
from signoff.apps.grid.orders.checker import check


def recheck(network: Network, state: State, order: Order, done: int = 0) -> Verdict:
    """Whether the order still fits, with its first `done` steps recorded in `state`."""
    reason = (
        note("network_changed")
        if order.network != network.digest
        else _difference(network, state, order, done)
    )
    if reason:
        failed = min(done + 1, len(order.steps))
        return Verdict(
            ok=False,
            failed_step=failed,
            failure=reason,
            checks=[Check(rule="unchanged", ok=False, note=reason)],
        )
    verdict = check(network, state, order, done)
    verdict.checks.insert(0, Check(rule="unchanged", ok=True, note=note("unchanged")))
    return verdict


def _difference(network: Network, state: State, order: Order, done: int) -> Note | None:
    expected = order.drafted_on
    for step in order.steps[:done]:
        expected = apply_step(network, expected, step)

    def facts(of: State) -> set[tuple[str, str]]:
        moved = np.flatnonzero(network.closed(of) != network.normally_closed)
        return (
            {(network.switches[switch].key, "moved") for switch in moved}
            | {(key, "earthed") for key in of.earths}
            | {(tag.device, tag.holder) for tag in of.tags}
        )

    changed = sorted({key for key, _ in facts(state) ^ facts(expected)}.intersection(order.touches))
    return note("device_changed", devices=[network.device(key) for key in changed]) if changed else None
