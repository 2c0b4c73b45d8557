"""A network, ready for questions. It never changes after loading, so threads share it freely."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from signoff.apps.grid.network.data import NO_SOURCE, Item, NetworkData, Unreadable
from signoff.apps.grid.network.graph import NO_SWITCH, Graph, Mask
from signoff.apps.grid.network.model import (
    BRANCH_KINDS,
    GENERATOR_KINDS,
    Device,
    GridProblem,
    Kind,
    State,
    note,
)

T = TypeVar("T")
_WIRED = ("bus", "switch", *BRANCH_KINDS)
_LONG_LINE_DEGREES = 0.5

KIND_NAMES: dict[Kind, str] = {
    "bus": "Bus",
    "line": "Line",
    "trafo": "Transformer",
    "trafo3w": "Three-winding transformer",
    "impedance": "Impedance",
    "switch": "Switch",
    "load": "Load",
    "sgen": "Static generator",
    "gen": "Generator",
    "storage": "Storage",
    "ext_grid": "External grid",
}


def _name_devices(items: list[Item]) -> list[Device]:
    """Give every device a name that is printable on one line, and unique within its kind."""
    printable = (re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", item.name).strip() for item in items)
    names = [
        name or f"{KIND_NAMES[item.kind]} {item.id}" for item, name in zip(items, printable, strict=True)
    ]
    names = [
        f"{KIND_NAMES[item.kind]} {name}" if name.isdecimal() else name
        for item, name in zip(items, names, strict=True)
    ]
    uses = Counter((item.kind, name.casefold()) for item, name in zip(items, names, strict=True))
    return [
        Device(
            kind=item.kind,
            id=item.id,
            name=name if uses[item.kind, name.casefold()] == 1 else f"{name} #{item.id}",
        )
        for item, name in zip(items, names, strict=True)
    ]


class Network:
    """Switches are numbered here by their place in `switches`; the file's index is `Device.id`."""

    def __init__(self, data: NetworkData, digest: str, *, sample: bool = False) -> None:
        self.data, self.digest, self.sample = data, digest, sample
        self.name, self.notes = data.name, data.notes
        self._derived: dict[object, Any] = {}
        self._devices = {device.key: device for device in _name_devices(data.items)}
        if len(self._devices) < len(data.items):
            (kind, index), _ = Counter((item.kind, item.id) for item in data.items).most_common(1)[0]
            raise Unreadable(f"{KIND_NAMES[kind]} {index} appears twice.")
        self._items = dict(zip(self._devices, data.items, strict=True))
        self.buses, self.switches = self.devices("bus"), self.devices("switch")
        self.switch_place = {switch.id: place for place, switch in enumerate(self.switches)}
        self.switch_types = [self.item(switch).type for switch in self.switches]
        self.normally_closed = np.array([self.item(switch).closed for switch in self.switches], dtype=bool)
        self.branches_of: dict[str, list[int]] = defaultdict(list)
        for place, branch in enumerate(data.branches):
            self.branches_of[branch.owner].append(place)
        # (branch, end, switch) for switches at branches; (node, node, switch) for those between buses.
        self.end_switches: list[tuple[int, int, int]] = []
        self.couplings: list[tuple[int, int, int]] = []
        self.graph = self._connect()
        self.equipment = self.devices("bus", *BRANCH_KINDS)
        self.equipment_at = {self.vertex(device): device for device in self.equipment}
        self.load_mw = np.zeros(self.graph.size)
        for load in self.devices("load"):
            self.load_mw[self.vertex(load)] += max(self.item(load).p_mw, 0)
        wiring = [
            (item.kind, item.id, item.nodes, item.element) for item in data.items if item.kind in _WIRED
        ]
        self.identity = hashlib.sha256(repr(wiring).encode()).hexdigest()[:16]
        self.geographic = _on_the_globe(data.items)

    def _connect(self) -> Graph:
        nodes, branches = self.data.nodes, self.data.branches
        root = len(nodes) + len(branches)
        at_end: dict[tuple[int, int], list[int]] = defaultdict(list)
        for place, switch in enumerate(self.switches):
            item = self.item(switch)
            # A switch with an impedance is a branch of its own.
            owned = self.branches_of.get(item.element or switch.key, [])
            ends = [(b, end) for b in owned for end in (0, 1) if branches[b].ends[end] == item.nodes[0]]
            if ends:
                at_end[ends[0]].append(place)
                self.end_switches.append((*ends[0], place))
            elif item.element:
                raise Unreadable(f"{switch.name} is not at an end of {item.element.replace(':', ' ')}.")
            elif all(nodes[node].in_service for node in item.nodes):
                self.couplings.append((item.nodes[0], item.nodes[1], place))
        edges, size = list(self.couplings), root + 1
        for place, branch in enumerate(branches):
            for end, vertex in enumerate(branch.ends):
                if branch.in_service and nodes[vertex].in_service:
                    *outer, last = at_end.get((place, end), [NO_SWITCH])
                    for in_series in outer:
                        edges.append((vertex, size, in_series))
                        vertex, size = size, size + 1
                    edges.append((vertex, len(nodes) + place, last))
        sources = {unit.node for unit in self.data.regulators if unit.slack and nodes[unit.node].in_service}
        if not sources:
            raise Unreadable(NO_SOURCE)
        return Graph(size, root, edges + [(root, node, NO_SWITCH) for node in sorted(sources)])

    def derived(self, build: Callable[["Network"], T]) -> T:
        """`build(self)`, kept. Two threads may both build it at first, which is harmless."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return cast(T, self._derived[build])

    def has(self, key: str) -> bool:
        return key in self._devices

    def device(self, which: Device | str) -> Device:
        key = which if isinstance(which, str) else which.key
        if key not in self._devices:
            raise GridProblem(note("unknown_device", device=key.replace(":", " ")))
        return self._devices[key]

    def devices(self, *kinds: Kind) -> list[Device]:
        return [device for device in self._devices.values() if not kinds or device.kind in kinds]

    def counts(self) -> dict[str, int]:
        return dict(Counter(device.kind for device in self._devices.values()))

    def item(self, which: Device | str) -> Item:
        return self._items[self.device(which).key]

    def vertex(self, which: Device | str) -> int:
        """Where a device sits in the graph. For a switch, a load or a generator, that is its bus."""
        device = self.device(which)
        if device.kind != "switch" and device.key in self.branches_of:
            return len(self.data.nodes) + self.branches_of[device.key][0]
        return self._items[device.key].nodes[0]

    def vertices(self, which: Device | str) -> list[int]:
        """All windings of a three-winding transformer; otherwise the one vertex."""
        owned = self.branches_of.get(self.device(which).key, [])
        return [len(self.data.nodes) + place for place in owned] or [self.vertex(which)]

    def owner(self, vertex: int) -> Device | None:
        """The device that a branch's vertex belongs to."""
        place = vertex - len(self.data.nodes)
        return (
            self._devices.get(self.data.branches[place].owner)
            if place >= 0 and vertex < self.graph.root
            else None
        )

    def attached(self, vertices: Iterable[int], *kinds: Kind) -> list[Device]:
        """The loads, generators or sources in service at these vertices."""
        at = self.derived(_attachments)
        return [
            device for vertex in sorted(vertices) for device in at.get(vertex, ()) if device.kind in kinds
        ]

    def sources(self, vertices: Iterable[int]) -> list[Device]:
        slack = {vertex for vertex, _ in self.graph.neighbours[self.graph.root]}
        return [
            (self.attached([vertex], "ext_grid") or self.attached([vertex], "gen") or [self.buses[vertex]])[0]
            for vertex in sorted(slack.intersection(vertices))
        ]

    def looped(self, closed: Mask, out: Collection[int] = ()) -> set[int]:
        """The vertices of branches on a loop. A ring of switches alone, as at a double busbar, is none."""
        return {
            vertex
            for vertex in self.graph.meshed(closed, out)
            if len(self.data.nodes) <= vertex < self.graph.root
        }

    def closed(self, state: State) -> Mask:
        """Every switch's position in this state."""
        named = [*state.earths, *(tag.device for tag in state.tags), *(f"switch:{i}" for i in state.switches)]
        for key in named:
            if not self.has(key):
                raise GridProblem(note("state_mismatch", device=key.replace(":", " ")))
        closed = self.normally_closed.copy()
        for index, position in state.switches.items():
            closed[self.switch_place[index]] = position
        return closed


def _attachments(network: Network) -> dict[int, list[Device]]:
    at = defaultdict(list)
    for device in network.devices("load", "ext_grid", *GENERATOR_KINDS):
        if network.item(device).in_service:
            at[network.vertex(device)].append(device)
    return at


def _on_the_globe(items: list[Item]) -> bool:
    """Files also hold drawing coordinates. Those leave the globe, hug 0° 0°, or make most lines very long."""
    points = np.array([point for item in items for point in item.shape])
    if not len(points) or (np.abs(points) > (180, 90)).any():
        return False
    buses = [item.shape[:1] for item in items if item.kind == "bus"]
    routes = (
        item.shape or buses[item.nodes[0]] + buses[item.nodes[1]] for item in items if item.kind == "line"
    )
    spans = [math.dist(route[0], route[-1]) for route in routes if route]
    around_origin = (points.min(axis=0) <= 1).all() and (points.max(axis=0) >= -1).all()
    return not around_origin and float(np.median(spans or [0])) < _LONG_LINE_DEGREES
