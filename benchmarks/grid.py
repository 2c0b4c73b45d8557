"""Power flow, N-1 and switching orders, beside pandapower. Times are CPU time."""

import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandapower as pp
import pandapower.networks as pn

from benchmarks.figure import Figure
from signoff.apps import grid
from tests.apps.grid.network.networks import replay_fault_order, replay_faults, saved

# pandapower's loop over a large network takes minutes, so it runs on a sample and is scaled up.
BASELINE_OUTAGES = 200


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return (time.process_time() - start) * 1000, result


def solve(net: Any) -> None:
    pp.runpp(net, numba=False, lightsim2grid=False)


def run(data: Path | None) -> Iterable[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("mv_oberrhein", "case1354pegase"):
            net = getattr(pn, name)()
            yield from flow_and_outages(name, net, saved(net, folder))
        yield from orders("mv_oberrhein", pn.mv_oberrhein(), folder)
        yield from orders("mv_oberrhein, generation", pn.mv_oberrhein("generation"), folder, every=6)
        lighter = pn.mv_oberrhein()
        lighter.load.scaling = 0.45
        yield from orders("mv_oberrhein, 75% load", lighter, folder, every=6)
        yield from orders("lv_schutterwald, 50% load", village(), folder, every=150)
        for name, net in fault_networks():
            yield from fault_orders(name, net, folder)
    if data:
        yield rts_gmlc(data / "rts-gmlc")


def village() -> Any:
    """2,940 buses, with one loop. It ships below 0.95 pu, so its sources are raised and its load halved."""
    net = pn.lv_schutterwald()
    net.load.scaling *= 0.5
    net.ext_grid.vm_pu = 1.02
    return net


def flow_and_outages(name: str, net: Any, network: grid.Network) -> Iterable[Figure]:
    ours, theirs = (
        statistics.median(timed(work)[0] for _ in range(5))
        for work in (lambda: grid.power_flow(network), lambda: solve(net))
    )
    yield Figure(f"{name}: one flow", ours, "ms", theirs, "pandapower")
    ours, rows = timed(lambda: grid.contingencies(network))
    compared = rows[:: max(len(rows) // BASELINE_OUTAGES, 1)]
    theirs, agreeing = timed(lambda: sum(agrees(net, row) for row in compared))
    yield Figure(
        f"{name}: N-1, {len(rows)} outages", ours, "ms", theirs * len(rows) / len(compared), "pandapower"
    )
    yield Figure(f"{name}: outages that disagree, of {len(compared)}", len(compared) - agreeing, "")


def agrees(net: Any, row: grid.Contingency) -> bool:
    net[row.element].loc[row.id, "in_service"] = False
    try:
        solve(net)
    except pp.LoadflowNotConverged:
        return not row.converged
    finally:
        net[row.element].loc[row.id, "in_service"] = True
    lost = (net.load.p_mw * net.load.scaling).sum() - net.res_load.p_mw.sum()
    loading = max(net.res_line.loading_percent.max(), net.res_trafo.loading_percent.max())
    return bool(abs(lost - row.lost_load_mw) < 1e-4 and abs(loading - (row.max_loading_percent or 0)) < 0.01)


def orders(name: str, net: Any, folder: Path, every: int = 1) -> Iterable[Figure]:
    network = saved(net, folder)
    lines = network.devices("line")[::every]
    runs = [timed(partial(grid.plan, network, grid.State(), "isolate", line)) for line in lines]
    offered = [plan.order for _, plan in runs if plan.order]
    whole = sum(not order.lost_load_mw for order in offered)
    yield Figure(f"{name}: orders offered, of {len(lines)} lines", len(offered), "")
    yield Figure(f"{name}: orders that lose no load", whole, "")
    yield Figure(
        f"{name}: orders that fail a pandapower replay", sum(bool(replay_faults(net, o)) for o in offered), ""
    )
    yield Figure(f"{name}: plan and check, median", statistics.median(ms for ms, _ in runs), "ms")
    yield Figure(f"{name}: plan and check, slowest", max(ms for ms, _ in runs), "ms")


def fault_networks() -> Iterable[tuple[str, Any]]:
    """SimBench's grids are among them if its package is installed."""
    for name in ("create_cigre_network_mv", "example_multivoltage", "case33bw", "mv_oberrhein"):
        yield name, getattr(pn, name)()
    for kind in ("rural", "semiurb", "urban", "comm") if find_spec("simbench") else ():
        net = import_module("simbench").get_simbench_net(f"1-MV-{kind}--0-sw")
        del net["profiles"]
        yield f"SimBench {kind}", net


def fault_orders(name: str, net: Any, folder: Path) -> Iterable[Figure]:
    network = saved(net, folder)
    runs = [
        timed(partial(grid.plan, network, grid.State(), "fault", line)) for line in network.devices("line")
    ]
    passing = sum(bool(plan.order) and not replay_fault_order(net, plan.order) for _, plan in runs)
    yield Figure(f"{name}: fault orders that pass a pandapower replay, of {len(runs)} lines", passing, "")
    yield Figure(f"{name}: fault order, median", statistics.median(ms for ms, _ in runs), "ms")
    yield Figure(f"{name}: fault order, slowest", max(ms for ms, _ in runs), "ms")


def rts_gmlc(folder: Path) -> Figure:
    """Against the second bus table of MATPOWER's own report, which has three decimals."""
    table = (folder / "MATPOWER-out.txt").read_text().split("Bus Data")[2].split("Branch Data")[0]
    expected = {int(bus): float(vm) for bus, vm in re.findall(r"(?m)^ +(\d+) +(\d\.\d+) ", table)}
    buses = grid.power_flow(grid.load_network(folder / "RTS_GMLC.m")).buses
    gap = max(abs((bus.vm_pu or 0) - expected[bus.id]) for bus in buses)
    return Figure("RTS-GMLC: largest voltage difference from MATPOWER", gap * 1000, "thousandths of a pu")
