"""The network as GeoJSON, with its loadings, dead sections and switch positions."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from signoff.apps.grid.network.data import Point
from signoff.apps.grid.network.model import BRANCH_KINDS, NORMAL, Device, State
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.solver.flow import figure, loading_of
from signoff.apps.grid.solver.limits import own_limits
from signoff.apps.grid.solver.newton import Real, solver_for

# A drawing is this many degrees wide, at 0° 0°, where a web map does not distort it.
_DRAWING_SPAN = 0.2
# A switch is drawn this far along its branch, so that those at one bus stand apart.
_SWITCH_OFFSET = 0.2


def geojson(network: Network, state: State = NORMAL) -> dict[str, Any]:
    closed, shapes = network.closed(state), network.derived(_shapes)
    solution = solver_for(network).solve(closed)
    features, marks = [], _marks(network, state)
    for device, points in shapes.items():
        item, vertex = network.item(device), network.vertex(device)
        live = bool(solution.tree.live[vertex])
        properties: dict[str, Any] = device.model_dump() | {"energised": live} | marks.get(device.key, {})
        if device.kind == "bus":
            properties |= {
                "layer": "bus",
                "vm_pu": figure(solution.vm_pu[vertex], 4),
                "earthed": device.key in state.earths,
            }
            properties |= {"vn_kv": network.data.nodes[vertex].kv, "load_mw": figure(network.load_mw[vertex])}
        elif device.kind == "switch":
            properties |= {"layer": "switch", "type": item.type}
        elif device.kind in (*BRANCH_KINDS, "impedance"):
            properties |= {
                "layer": "trafo" if "trafo" in device.kind else "line",
                "earthed": device.key in state.earths,
            }
            properties |= {
                "loading_percent": loading_of(network, solution, device),
                "overhead": item.type == "ol",
            }
            ends = solution.vm_pu[item.nodes]
            properties["vm_pu"] = (
                figure(ends[np.nan_to_num(abs(ends - 1), nan=-1).argmax()], 4) if live else None
            )
        else:
            properties["layer"] = "source"
        if (place := network.switch_place.get(device.key)) is not None:
            properties |= {"closed": bool(closed[place]), "tagged": state.is_tagged(device.key)}
            properties["normally_closed"] = bool(network.normally_closed[place])
        coordinates = [list(point) for point in points]
        geometry = (
            {"type": "LineString", "coordinates": coordinates}
            if points[1:]
            else {"type": "Point", "coordinates": coordinates[0]}
        )
        features.append({"type": "Feature", "id": device.key, "geometry": geometry, "properties": properties})
    return {
        "type": "FeatureCollection",
        "bbox": list(bounding_box(network)),
        "layout": "geographic" if network.geographic else "generated",
        "converged": solution.converged,
        "features": features,
    }


def _marks(network: Network, state: State) -> dict[str, dict[str, Any]]:
    """The properties that few devices have, and that the others leave out."""
    marks = defaultdict(dict, own_limits(network))
    for name, keys in (
        ("faulted", [fault.device for fault in state.faults]),
        ("suspected", [key for fault in state.faults if not fault.located for key in fault.suspects]),
        ("tripped", state.tripped),
        ("defective", state.defective),
    ):
        for key in keys:
            marks[key][name] = True
    return marks


def bounding_box(network: Network, devices: Iterable[Device] = ()) -> tuple[float, ...]:
    """West, south, east and north of these devices, or of the whole network."""
    shapes = network.derived(_shapes)
    chosen = [shapes.get(device) or shapes[network.buses[network.vertex(device)]] for device in devices]
    points = np.array([point for points in chosen or shapes.values() for point in points])
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def _shapes(network: Network) -> dict[Device, list[Point]]:
    places = _bus_places(network)
    routes: dict[Device, Real] = {}
    for device in network.devices(*BRANCH_KINDS, "impedance"):
        item = network.item(device)
        own = network.geographic and len(item.shape) > 1
        routes[device] = np.array(item.shape) if own else places[[*item.nodes[2:], *item.nodes[:2]]]
    shapes = dict(routes)
    for device in [*network.buses, *network.sources(range(len(network.buses)))]:
        shapes[device] = places[[network.vertex(device)]]
    for switch in network.devices("switch"):
        item = network.item(switch)
        if item.element:
            route, bus = routes[network.device(item.element)], places[item.nodes[0]]
            shapes[switch] = _along(min(route, route[::-1], key=lambda way: float(np.hypot(*(way[0] - bus)))))
        else:
            shapes[switch] = places[item.nodes]
    return {device: [(x, y) for x, y in points.round(6).tolist()] for device, points in shapes.items()}


def _along(route: Real) -> Real:
    distance = np.r_[0, np.hypot(*np.diff(route, axis=0).T).cumsum()]
    return np.array([[np.interp(_SWITCH_OFFSET * distance[-1], distance, axis) for axis in route.T]])


def _bus_places(network: Network) -> Real:
    """The file's coordinates; a bus with none takes a neighbour's. A drawing is scaled to fit a map."""
    known = {place: shape[0] for place, bus in enumerate(network.buses) if (shape := network.item(bus).shape)}
    for line in network.devices("line") if network.geographic else ():
        if shape := network.item(line).shape:
            for node, point in zip(network.item(line).nodes, (shape[0], shape[-1]), strict=True):
                known.setdefault(node, point)
    if network.geographic and known:
        waiting = list(known)
        for vertex in waiting:
            for other, _ in network.graph.neighbours[vertex]:
                if other not in known and other != network.graph.root:
                    known[other] = known[vertex]
                    waiting.append(other)
        return np.array([known.get(bus, known[waiting[0]]) for bus in range(len(network.buses))])
    places = np.array(list(known.values())) if len(known) == len(network.buses) else _tree_layout(network)
    places -= places.min(axis=0)
    scaled: Real = places * _DRAWING_SPAN / (places.max() or 1)
    return scaled


def _tree_layout(network: Network) -> Real:
    """Sources at the top, each bus below the one that feeds it, and every feeder in a column of its own."""
    count, graph = len(network.buses), network.graph
    normal, everything = (
        graph.tree(network.normally_closed),
        graph.tree(np.ones(len(network.switches), dtype=bool)),
    )
    parents = np.where(normal.live, normal.parent, everything.parent)
    order = dict.fromkeys([*normal.order.tolist(), *everything.order.tolist(), *range(count)])
    above: dict[int, int] = {}
    for bus in (vertex for vertex in order if vertex < count):
        parent = int(parents[bus])
        while parent >= count:
            parent = int(parents[parent])
        above[bus] = max(parent, -1)
    widths: Counter[int] = Counter()
    for bus in reversed(above):
        widths[bus] = widths[bus] or 1
        widths[above[bus]] += widths[bus]
    free, places = {-1: 0}, np.zeros((count + 1, 2))
    for bus, parent in above.items():
        free[bus] = free[parent]
        free[parent] += widths[bus]
        places[bus] = free[bus] + widths[bus] / 2, places[parent, 1] - 1
    stretched: Real = places[:count] / np.maximum(np.ptp(places[:count], axis=0), 1) * (1.5, 1)
    return stretched
