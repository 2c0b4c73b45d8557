"""Bays: a breaker and the disconnectors in series with it."""

from dataclasses import dataclass

from signoff.apps.grid.network.graph import NO_SWITCH
from signoff.apps.grid.network.network import Network


@dataclass(frozen=True)
class Bay:
    """In a bus coupler neither side is the line's, so `sided` is false and either may go first."""

    breaker: int
    line_side: tuple[int, ...] = ()
    bus_side: tuple[int, ...] = ()
    sided: bool = True

    @property
    def disconnectors(self) -> tuple[int, ...]:
        return self.line_side + self.bus_side


def bays(network: Network) -> dict[int, Bay]:
    """The bay of each switch that has one. A breaker or load-break switch on its own is a bay too."""
    return network.derived(_find_bays)


def _find_bays(network: Network) -> dict[int, Bay]:
    found: dict[int, Bay] = {}
    for switch, ends in network.wiring.ends.items():
        if network.switch_types[switch] == "DS":
            continue
        bay = Bay(switch)
        if network.switch_types[switch] == "CB" and network.switches[switch].kind == "switch":
            sides = [_Side(network, switch, end) for end in ends]
            line, bus = sorted(sides, key=lambda side: side.rank)
            coupler = line.rank == bus.rank or not (
                line.feeds or bus.feeds or min(line.rank[0], bus.rank[0]) < 1
            )
            bay = Bay(switch, line.disconnectors, bus.disconnectors, sided=not coupler)
        found |= dict.fromkeys((switch, *bay.disconnectors), bay)
    return found


class _Side:
    """What lies on one side of a breaker. The more it looks like a busbar, the higher its rank."""

    def __init__(self, network: Network, breaker: int, vertex: int) -> None:
        graph = network.wiring
        onward = [(other, switch) for other, switch in graph.neighbours[vertex] if switch != breaker]
        is_node = not len(network.data.nodes) <= vertex < graph.root
        only_disconnectors = all(s != NO_SWITCH and network.switch_types[s] == "DS" for _, s in onward)
        # A node with several disconnectors is a busbar if they lead to other breakers.
        to_breakers = sum(
            any(s != NO_SWITCH and network.switch_types[s] == "CB" for _, s in graph.neighbours[other])
            for other, _ in onward
        )
        in_bay = is_node and only_disconnectors and not network.load_mw[vertex]
        in_bay = in_bay and (len(onward) == 1 or to_breakers < len(onward))
        self.disconnectors = tuple(switch for _, switch in onward) if in_bay else ()
        beyond = {other for other, _ in onward} if in_bay else {vertex}
        own = (breaker, *self.disconnectors)
        edges = [edge for other in beyond for edge in graph.neighbours[other] if edge[1] not in own]
        is_branch = any(network.owner(other) for other in beyond)
        self.feeds = is_branch or any(network.owner(other) for other, _ in edges)
        other_bays = sum(switch != NO_SWITCH and other < len(network.data.nodes) for other, switch in edges)
        marked = any(
            other < len(network.buses) and network.item(network.buses[other]).type == "b" for other in beyond
        )
        supplies = any(other == graph.root for other, _ in edges)
        self.rank = (-1 if is_branch else other_bays, marked, not self.feeds, supplies, len(edges))
