"""What an event in the field does to the state, and what a dispatcher should hear about it."""

from collections.abc import Iterator

import numpy as np

from signoff.apps.grid.network.model import STANDARD_LIMITS, Device, GridProblem, Note, State, note
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.network.state import is_closed, with_position, with_reported_fault
from signoff.apps.grid.network.suspects import with_cuts
from signoff.apps.grid.orders.zones import live_faults
from signoff.apps.grid.solver.limits import Bounds
from signoff.apps.grid.solver.newton import solver_for


def apply_event(network: Network, state: State, kind: str, device: Device) -> tuple[State, Note, list[Note]]:
    """The new state, the event in words, and warnings.

    `kind` is opened, closed, trip, fault, defect, fault_repaired, defect_repaired, or repaired for
    whichever of the two the device has.
    """
    if kind == "fault":
        after = with_reported_fault(network, state, device)
        found = [network.device(fault.device) for fault in state.faults if not after.fault_at(fault.device)]
        warnings = [note("fault_located", device=device, behind=found)] if found else []
        code = "recorded_fault_behind" if device.kind == "switch" else "recorded_fault"
        return after, note(code, device=device), warnings
    if kind.endswith("repaired"):
        return _repaired(network, state, kind, device)
    if not network.is_switch(device):
        raise GridProblem(note("not_a_switch", device=device))
    after = state
    if kind == "defect":
        after = state.model_copy(update={"defective": sorted({*state.defective, device.key})})
    elif is_closed(network, state, device.key) != (kind == "closed"):
        after = with_cuts(network, state, with_position(network, state, device, kind == "closed"), device)
    if kind == "trip":
        after = after.model_copy(update={"tripped": sorted({*after.tripped, device.key})})
    hint = [note("trip_without_fault", device=device)] if kind == "trip" and not state.faults else []
    return (
        after,
        note(f"recorded_{kind}", device=device),
        [*_consequences(network, state, after, device), *hint],
    )


def _repaired(network: Network, state: State, kind: str, device: Device) -> tuple[State, Note, list[Note]]:
    """A switch can have both a defect and a fault behind it. Each takes a repair of its own."""
    fault, defective = state.fault_at(device.key), device.key in state.defective
    if kind == "repaired" and fault and defective:
        raise GridProblem(note("which_repair" if fault.located else "which_repair_behind", device=device))
    if kind == "defect_repaired" and fault and not defective:
        raise GridProblem(note("no_defect" if fault.located else "no_defect_behind", device=device))
    if kind == "fault_repaired" and defective and not fault:
        raise GridProblem(note("only_defect", device=device))
    if not fault and not defective:
        behind = [each.device for each in state.faults if device.key in each.suspects]
        if behind:
            raise GridProblem(note("not_repaired_behind", device=network.device(behind[0])))
        raise GridProblem(note("nothing_to_repair", device=device))
    if defective and kind != "fault_repaired":
        after = state.model_copy(update={"defective": [key for key in state.defective if key != device.key]})
        left = [note("open_faults", devices=[device])] if fault else []
        return after, note("recorded_repair", device=device), left
    after = state.model_copy(update={"faults": [each for each in state.faults if each != fault]})
    code = "recorded_repair_behind" if device.kind == "switch" else "recorded_repair"
    left = [note("recorded_defect", device=device)] if defective else []
    return after, note(code, device=device), [*left, note("repair_moves_nothing")]


def _consequences(network: Network, before: State, after: State, switch: Device) -> Iterator[Note]:
    old, new = network.closed(before), network.closed(after)
    if (old == new).all():
        return
    was, now = solver_for(network).solve(old), solver_for(network).solve(new)
    energised = network.wiring.tree(new).live & ~network.wiring.tree(old).live
    if at_work := [network.device(key) for key in after.under_work() if energised[network.vertex(key)]]:
        yield note("work_made_live", devices=at_work)
    for fault in live_faults(network, after, new):
        if fault not in live_faults(network, before, old):
            yield note("fault_made_live", device=network.device(fault.device))
    if before.is_tagged(switch.key):
        yield note("moved_while_tagged", device=switch)
    lost = np.flatnonzero(was.tree.live & ~now.tree.live).tolist()
    if mw := float(network.load_mw[lost].sum()):
        yield note("load_lost", mw=mw, loads=network.attached(lost, "load"))
    if network.looped(new) - network.looped(old) - network.looped(network.normally_closed):
        yield note("loop_closed", device=switch)
    yield from Bounds(network, STANDARD_LIMITS, was).violations(now, most=3)
