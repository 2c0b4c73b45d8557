"""Small networks to test on, and a replay of orders that uses pandapower alone."""

import copy

import networkx as nx
import numpy as np
import pandapower as pp
import pandapower.topology as top

from signoff.apps import grid

KINDS = ("line", "trafo", "trafo3w")
CABLE = "NA2XS2Y 1x185 RM/25 12/20 kV"


def saved(net, folder, name="net.json"):
    pp.to_json(net, str(folder / name))
    return grid.load_network(folder / name)


def substation():
    """A double busbar with a coupler and two feeder bays. A tie joins the feeders; B2 has a solar spur."""
    net = pp.create_empty_network()

    def bus(name, kind="n"):
        return pp.create_bus(net, 20, name, type=kind)

    def switch(name, a, b, kind, closed=True, et="b"):
        pp.create_switch(net, a, b, et, closed, kind, name)

    def line(name, a, b, ends):
        index = pp.create_line(net, a, b, 2, CABLE, name)
        for at, (label, kind, closed) in ends.items():
            switch(label, at, index, kind, closed, "l")

    main, reserve, left, right = bus("Main", "b"), bus("Reserve", "b"), bus("Coupler M"), bus("Coupler R")
    pp.create_ext_grid(net, main)
    switch("QC-M", main, left, "DS")
    switch("QC-CB", left, right, "CB")
    switch("QC-R", right, reserve, "DS")
    stations = {}
    for bay in "AB":
        inner, outer, stations[bay] = bus(f"Inner {bay}"), bus(f"Outer {bay}"), bus(f"Station {bay}")
        switch(f"Q{bay}-M", main, inner, "DS")
        switch(f"Q{bay}-R", reserve, inner, "DS", closed=False)
        switch(f"Q{bay}-CB", inner, outer, "CB")
        ends = {outer: (f"Q{bay}-L", "DS", True), stations[bay]: (f"Q{bay}-END", "LBS", True)}
        line(f"Feeder {bay}", outer, stations[bay], ends)
        pp.create_load(net, stations[bay], 2, 0.5, name=f"Town {bay}")
    a, b = stations.values()
    line("Ring link", a, b, {a: ("QT-A", "LBS", True), b: ("QT-B", "LBS", False)})
    farm, mill = bus("Farm"), bus("Mill")
    line("Solar spur", b, farm, {b: ("QS", "LBS", True)})
    pp.create_sgen(net, farm, 0.3, name="Solar park")
    pp.create_load(net, farm, 0.1, name="Barn")
    line("Mill spur", a, mill, {a: ("QM", "DS", True)})
    pp.create_load(net, mill, 0.2, name="Millstone")
    return net


def after(network, steps, state=None):
    state = state or grid.State()
    for step in steps:
        state = grid.apply_step(network, state, step)
    return state


def loops(net):
    graph = top.create_nxgraph(net)
    graph.add_edges_from(("grid", bus) for bus in net.ext_grid.bus)
    live = graph.subgraph(nx.node_connected_component(graph, "grid"))
    return live.number_of_edges() - len(live) + 1


def replay_fault_order(net, order):
    """What is wrong with a fault order for a line, by pandapower. Empty if nothing is.

    No closing may find the line live. Each must keep every limit, or else leave a value no worse than it was
    before the fault or once protection had tripped.
    """
    net, line = copy.deepcopy(net), order.target.id

    def solve():
        pp.runpp(net, numba=False, lightsim2grid=False)
        over = [net[f"res_{kind}"].loading_percent - own(kind, "max_loading_percent", 100) for kind in KINDS]
        vm = net.res_bus.vm_pu
        outside = [(own("bus", "min_vm_pu", 0.95) - vm) * 1000, (vm - own("bus", "max_vm_pu", 1.05)) * 1000]
        return np.nan_to_num(np.concatenate(over + outside)).clip(0)

    def own(kind, limit, default):
        return net[kind][limit].fillna(default) if limit in net[kind] else default

    def is_live():
        row, at = net.line.loc[line], net.switch[(net.switch.et == "l") & (net.switch.element == line)]
        joined = {row.from_bus, row.to_bus} - set(at.bus[~at.closed])
        return bool(row.in_service and net.res_bus.vm_pu[list(joined)].notna().any())

    allowed, supplied, found, tripping = solve(), net.res_load.p_mw.sum(), [], True
    for number, step in enumerate(order.steps, 1):
        if step.action not in ("open", "close"):
            continue
        table, column = ("switch", "closed") if step.switch is not None else (step.device.kind, "in_service")
        if net[table][column][step.device.id] == (step.action == "close"):
            found.append(f"step {number} moves nothing")
        net[table].loc[step.device.id, column] = step.action == "close"
        excess = solve()
        if step.action == "close" and is_live():
            found.append(f"step {number} closes onto the fault")
        if tripping and not is_live():
            allowed, tripping = np.maximum(allowed, excess), False
        elif not tripping and (excess > allowed + 0.21 * (allowed > 0) + 1e-6).any():
            found.append(f"step {number} breaks a limit")
    solve()
    if abs(supplied - net.res_load.p_mw.sum() - order.lost_load_mw) > 1e-4:
        found.append(f"it loses {supplied - net.res_load.p_mw.sum()} MW")
    return found + ["the fault is live"] * is_live()


def replay_faults(net, order):
    """What is wrong with an order that takes a line out, by pandapower's flow. Empty if nothing is."""
    net, faults, loops_before = copy.deepcopy(net), [], loops(net)
    for number, step in enumerate(order.steps, 1):
        if step.action not in ("open", "close"):
            continue
        if net.switch.closed[step.switch] == (step.action == "close"):
            faults.append(f"step {number} moves nothing")
        net.switch.loc[step.switch, "closed"] = step.action == "close"
        pp.runpp(net, numba=False, lightsim2grid=False)
        loadings = [*net.res_line.loading_percent, *net.res_trafo.loading_percent]
        if any(value > 100 for value in loadings) or not net.res_bus.vm_pu.dropna().between(0.95, 1.05).all():
            faults.append(f"step {number} breaks a limit")
    dead = net.res_bus.vm_pu.isna()
    lost = (net.load.p_mw * net.load.scaling)[dead[net.load.bus].to_numpy()].sum()
    if abs(lost - order.lost_load_mw) > 1e-5:
        faults.append(f"it loses {lost} MW")
    if loops(net) > loops_before:
        faults.append("it ends meshed")
    line, switches = net.line.loc[order.target.id], net.switch[~net.switch.closed & (net.switch.et == "l")]
    open_ends = set(switches.bus[switches.element == order.target.id])
    if not all(dead[end] or end in open_ends for end in (line.from_bus, line.to_bus)):
        faults.append("the line is live")
    return faults
