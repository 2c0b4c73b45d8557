"""The rules that one step must keep. Each returns why it is broken, or None."""

from collections.abc import Callable
from dataclasses import dataclass

from signoff.apps.grid.network.graph import Mask
from signoff.apps.grid.network.model import BRANCH_KINDS, GENERATOR_KINDS, Device, Note, State, Step, note
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.orders.bays import bays


@dataclass(frozen=True)
class Situation:
    """A step, and the network just before it."""

    network: Network
    state: State
    closed: Mask
    live: Mask
    step: Step
    device: Device

    @property
    def switch(self) -> int:
        return self.network.switch_place[self.device.id]

    @property
    def operates(self) -> bool:
        return self.step.action in ("open", "close")

    def island(self, vertex: int, without: int | None = None) -> set[int]:
        return self.network.graph.region([vertex], lambda switch: self.closed[switch] and switch != without)

    def isolated_by_switch(self, keys: list[str]) -> tuple[Device, int] | None:
        """Dead equipment, out of `keys`, on one side of the switch, and the vertex on its other side."""
        ends = self.network.graph.ends.get(self.switch, ())
        for device in map(self.network.device, keys):
            island = self.island(self.network.vertex(device))
            outside = [end for end in ends if end not in island]
            if len(outside) == 1 and self.network.graph.root not in island:
                return device, outside[0]
        return None


def position(at: Situation) -> Note | None:
    step, device = at.step, at.device
    if at.operates:
        if device.kind != "switch" or step.switch != device.id:
            return note("wrong_device", device=device)
        if at.closed[at.switch] == (step.action == "close"):
            return note("already_closed" if step.action == "close" else "already_open", device=device)
    elif step.action == "untag":
        if not any(tag.device == device.key and step.holder in ("", tag.holder) for tag in at.state.tags):
            return note("not_tagged", device=device)
    elif device.kind not in (
        ("switch", *GENERATOR_KINDS) if step.action == "tag" else ("bus", *BRANCH_KINDS)
    ):
        return note("wrong_device", device=device)
    elif step.action == "earth" and device.key in at.state.earths:
        return note("already_earthed", device=device)
    elif step.action == "remove_earth" and device.key not in at.state.earths:
        return note("not_earthed", device=device)
    return None


def tags(at: Situation) -> Note | None:
    if at.operates and at.state.is_tagged(at.device.key):
        return note("tagged", device=at.device)
    held = [key for key in at.state.under_work() if key not in at.state.earths]
    if at.step.action == "close" and (found := at.isolated_by_switch(held)):
        return note("closes_onto_work", device=at.device, held=found[0])
    for tag in at.state.tags if at.step.action == "untag" else ():
        if (
            tag.device == at.device.key
            and at.step.holder in ("", tag.holder)
            and tag.holder in at.state.earths
        ):
            return note("tag_guards_earth", device=at.device, earthed=at.network.device(tag.holder))
    return None


def _bypassed(at: Situation) -> bool:
    """Whether other closed switches alone join the two sides, as in a change of busbar."""
    a, b = at.network.graph.ends[at.switch]
    couplings = {switch for _, _, switch in at.network.couplings}
    seen, waiting = {a}, [a]
    while waiting:
        for other, switch in at.network.graph.neighbours[waiting.pop()]:
            if switch in couplings and switch != at.switch and at.closed[switch] and other not in seen:
                seen.add(other)
                waiting.append(other)
    return b in seen


def _is_live_disconnector(at: Situation) -> bool:
    network = at.network
    return at.operates and network.switch_types[at.switch] == "DS" and at.switch in network.graph.ends


def disconnector(at: Situation) -> Note | None:
    """No current may flow: both sides are dead, or one is bare busbar, or a bypass carries it."""
    if not _is_live_disconnector(at) or _bypassed(at):
        return None
    network = at.network
    sides = [at.island(end, without=at.switch) for end in network.graph.ends[at.switch]]
    unfed = [side for side in sides if network.graph.root not in side]
    if len(unfed) == 2:
        return None
    if unfed and not _draws_current(network, unfed[0]):
        return None
    return note("disconnector_under_load", device=at.device)


def _draws_current(network: Network, side: set[int]) -> bool:
    nodes = [network.data.nodes[vertex] for vertex in side if vertex < len(network.data.nodes)]
    takers = network.attached(side, "load", *GENERATOR_KINDS)
    return bool(takers) or any(node.demand or node.shunt for node in nodes) or any(map(network.owner, side))


def bay_sequence(at: Situation) -> Note | None:
    bay = bays(at.network).get(at.switch) if _is_live_disconnector(at) else None
    if bay is None or _bypassed(at):
        return None
    name = at.network.switches
    if at.closed[bay.breaker]:
        return note("breaker_first", device=at.device, breaker=name[bay.breaker])
    if bay.sided and at.step.action == "open" and at.switch in bay.bus_side:
        for other in bay.line_side:
            if at.closed[other] and sum(at.closed[s] for s in bay.bus_side) == 1:
                return note("line_side_first", device=at.device, other=name[other])
    closes_line_side = bay.sided and at.step.action == "close" and at.switch in bay.line_side
    if closes_line_side and bay.bus_side and not any(at.closed[s] for s in bay.bus_side):
        return note("bus_side_first", device=at.device, other=name[bay.bus_side[0]])
    return None


def earthing(at: Situation) -> Note | None:
    action, device = at.step.action, at.device
    if action in ("prove_dead", "earth") and at.live[at.network.vertices(device)].any():
        return note("still_live", device=device)
    if action == "earth" and device.key not in at.state.proved_dead:
        return note("not_proved_dead", device=device)
    if action == "close" and (found := at.isolated_by_switch(at.state.earths)):
        earthed, other_side = found
        return note(
            "closes_onto_earth" if at.live[other_side] else "breaks_isolation", device=device, earthed=earthed
        )
    return None


def backfeed(at: Situation) -> Note | None:
    if at.step.action != "earth":
        return None
    generators = at.network.attached(at.island(at.network.vertex(at.device)), *GENERATOR_KINDS)
    loose = [generator for generator in generators if not at.state.is_tagged(generator.key)]
    return note("generation_not_secured", device=at.device, generators=loose) if loose else None


def rules_for(at: Situation) -> list[Callable[[Situation], Note | None]]:
    """The rules that bear on this step. The later ones assume that `position` held."""
    if at.operates and at.device.kind == "switch":
        in_bay = [disconnector] if at.network.switch_types[at.switch] == "DS" else []
        in_bay += [bay_sequence] if in_bay and at.switch in bays(at.network) else []
        return [position, tags, *in_bay, *([earthing] if at.step.action == "close" else [])]
    by_action = {"untag": [tags], "prove_dead": [earthing], "earth": [earthing, backfeed]}
    return [position, *by_action.get(at.step.action, [])]
