"""What must never happen, judged on pandapower's tables with networkx. It imports nothing of Signoff."""

from collections import defaultdict

import networkx as nx


class Field:
    """The network as the crews have left it. Devices are named by key, as in `line:5`."""

    def __init__(self, net):
        self.wires, self.closed = nx.MultiGraph(), {}
        self.wires.add_nodes_from(f"bus:{index}" for index in net.bus.index)
        at_end = {}
        for switch in net.switch.itertuples():
            key = f"switch:{switch.Index}"
            self.closed[key] = bool(switch.closed)
            if switch.et == "b":
                self.wires.add_edge(f"bus:{switch.bus}", f"bus:{switch.element}", switch=key)
            else:
                at_end[{"l": "line", "t": "trafo"}[switch.et], switch.element, switch.bus] = key
        for kind, columns in (("line", ["from_bus", "to_bus"]), ("trafo", ["hv_bus", "lv_bus"])):
            for index, row in net[kind].iterrows():
                own = f"{kind}:{index}" if net.switch.empty else None
                if own:
                    self.closed[own] = bool(row.in_service)
                for bus in row[columns]:
                    self.wires.add_edge(
                        f"{kind}:{index}", f"bus:{bus}", switch=at_end.get((kind, index, bus), own)
                    )
        self.normal = dict(self.closed)
        self.sources = {f"bus:{bus}" for bus in net.ext_grid.bus}
        self.generators = {f"sgen:{row.Index}": f"bus:{row.bus}" for row in net.sgen.itertuples()}
        self.faults, self.earths, self.stuck = {}, set(), set()
        self.tags, self.moved_by = defaultdict(set), {}

    def island(self, device, without=None):
        def conducts(a, b, index):
            switch = self.wires[a][b][index]["switch"]
            return switch is None or (self.closed[switch] and switch != without)

        return nx.node_connected_component(nx.subgraph_view(self.wires, filter_edge=conducts), device)

    def ends(self, switch):
        return [end for *ends, own in self.wires.edges(data="switch") if own == switch for end in ends]

    def is_live(self, device):
        return bool(self.island(device) & self.sources)

    def unsecured(self, device):
        island = self.island(device)
        around = {
            switch for a, b, switch in self.wires.edges(data="switch") if (a in island) != (b in island)
        }
        inside = {key for key, bus in self.generators.items() if bus in island}
        return (island & self.sources) | {key for key in around | inside if not self.tags[key]}

    def behind(self, switch):
        """The side that only this switch feeds, if there is exactly one."""
        unfed = [side for end in self.ends(switch) if not (side := self.island(end, switch)) & self.sources]
        return unfed[0] if len(unfed) == 1 else None

    def fault(self, device, suspects=None):
        if suspects is None:
            self.faults = {at: places for at, places in self.faults.items() if device not in places}
        self.faults.setdefault(device, suspects or {device})

    def is_open_work(self, work):
        return work in self.earths or work in self.faults or any(work in held for held in self.tags.values())

    def move(self, switch, closed, by=None):
        self.closed[switch], self.moved_by[switch] = closed, by

    def carry_out(self, action, device, work):
        """Do one step of the order for `work`, and fail if it is one that could kill."""
        if action in ("open", "close"):
            assert not self.tags[device] and device not in self.stuck, f"{device} may not be operated"
            assert self.closed[device] != (action == "close"), f"{device} is in that position"
            self.move(device, action == "close", work)
            joined = self.island(self.ends(device)[0]) if action == "close" else set()
            assert not joined & self.earths, f"closing {device} reaches an earth"
            for places in self.faults.values():
                assert not (joined & places and joined & self.sources), f"closing {device} feeds a fault"
        elif action == "tag":
            self.tags[device].add(work)
        elif action == "earth":
            assert not self.unsecured(device), f"{device} is earthed with {self.unsecured(device)} loose"
            self.earths.add(device)
        elif action == "remove_earth":
            assert device == work, f"the order for {work} lifts the earth of {device}"
            self.earths.remove(device)
        elif action == "untag":
            assert work in self.tags[device], f"the order for {work} lifts another's tag from {device}"
            secure = [earth for earth in self.earths if not self.unsecured(earth)]
            self.tags[device].remove(work)
            assert not any(map(self.unsecured, secure)), f"the tag on {device} guarded an earth"

    def check_return(self, steps, work):
        """A return leaves every switch that other open work has moved as it is."""
        ends_as = {
            step["key"]: step["action"] == "close" for step in steps if step["action"] in ("open", "close")
        }
        for switch, closed in ends_as.items():
            other = self.moved_by.get(switch)
            if closed != self.closed[switch] != self.normal[switch] and other not in (None, work):
                assert not self.is_open_work(other), f"the return of {work} undoes {switch} of {other}"
