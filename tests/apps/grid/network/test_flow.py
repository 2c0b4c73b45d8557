import copy
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandapower as pp
import pandapower.networks as pn
import pytest

from signoff.apps import grid
from signoff.errors import Problem
from tests.apps.grid.network.networks import saved, substation

NORMAL = grid.State()


def assert_agrees(flow, net):
    pp.runpp(net, numba=False, lightsim2grid=False)
    voltages = np.array([bus.vm_pu for bus in flow.buses], dtype=float)
    np.testing.assert_allclose(voltages, net.res_bus.vm_pu, atol=1e-6)
    for branch in flow.branches:
        expected = np.nan_to_num(net[f"res_{branch.element}"].loading_percent[branch.id])
        assert (branch.loading_percent or 0) == pytest.approx(expected, abs=1e-2), branch


def with_rare_features():
    net = substation()
    net.load[["const_z_p_percent", "const_i_q_percent"]] = 40.0
    net.switch.loc[net.switch.name == "QA-CB", "z_ohm"] = 0.2
    net.bus.loc[net.bus.name == "Mill", "in_service"] = False
    net.line.loc[0, ["parallel", "df"]] = 2, 0.8
    pp.create_switch(net, net.line.to_bus[2], 2, "l")
    pp.create_storage(net, net.load.bus[0], 0.4, 1)
    return net


@pytest.mark.parametrize(
    "make",
    [pn.mv_oberrhein, pn.example_multivoltage, pn.create_cigre_network_lv, pn.case118, with_rare_features],
)
def test_flow_agrees_with_pandapower(make, tmp_path):
    net = make()
    assert_agrees(grid.power_flow(saved(net, tmp_path)), net)


@pytest.mark.parametrize("seed", range(4))
def test_flow_agrees_with_switches_moved_at_random(multivoltage, seed):
    net = pn.example_multivoltage()
    moved = np.random.default_rng(seed).choice(net.switch.index[34:84], 4, replace=False).tolist()
    net.switch.loc[moved, "closed"] = ~net.switch.closed[moved]
    assert_agrees(grid.power_flow(multivoltage, grid.State(switches=net.switch.closed[moved].to_dict())), net)


def test_a_flow_with_no_solution_says_so(tmp_path):
    net = substation()
    net.load.p_mw *= 1000
    with pytest.raises(Problem, match="does not converge"):
        grid.power_flow(saved(net, tmp_path))


def test_outages_report_lost_load_and_agree_with_pandapower(sample, oberrhein):
    progress = []
    rows = grid.contingencies(sample, progress=lambda *seen: progress.append(seen))
    lines = [row for row in rows if row.element == "line"]
    assert (len(lines), sum(row.lost_load_mw > 0 for row in lines), progress[-1]) == (181, 174, (183, 183))
    assert [row.lost_load_mw for row in rows] == sorted((row.lost_load_mw for row in rows), reverse=True)
    for row in rows[::20]:
        net = copy.deepcopy(oberrhein)
        net[row.element].loc[row.id, "in_service"] = False
        pp.runpp(net, numba=False, lightsim2grid=False)
        assert row.lost_load_mw == pytest.approx(37.116 - net.res_load.p_mw.sum(), abs=1e-5)
        worst = max(net.res_line.loading_percent.max(), net.res_trafo.loading_percent.max())
        assert row.max_loading_percent == pytest.approx(worst, abs=1e-3)


@pytest.mark.parametrize("name", ["case39", "case118", "example_multivoltage"])
def test_outages_from_one_factorisation_equal_separate_flows(name, tmp_path):
    network = saved(getattr(pn, name)(), tmp_path)
    for row in grid.contingencies(network):
        alone = grid.what_if(network, out=[f"{row.element}:{row.id}"])
        assert (row.converged, row.lost_load_mw) == (alone.converged, pytest.approx(alone.lost_load_mw))
        if after := alone.after:
            assert (row.max_loading_percent, row.min_vm_pu, row.violations) == pytest.approx(
                (after.max_loading_percent, after.min_vm_pu, after.violation_count), abs=1e-3
            )


def test_a_line_between_two_sources_at_the_voltage_limit(tmp_path):
    net = pp.create_empty_network()
    for bus in pp.create_buses(net, 2, 20):
        pp.create_ext_grid(net, bus, vm_pu=1.05, va_degree=bus / 10)
    pp.create_line_from_parameters(net, 0, 1, 1, 1, 1, 0, 1)
    (row,) = grid.contingencies(saved(net, tmp_path))
    assert (row.converged, row.lost_load_mw, row.violations) == (True, 0, 0)


def test_threads_get_the_same_answers(sample):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(grid.contingencies, [sample] * 4))
    assert all(answer == answers[0] for answer in answers)


def test_supply_and_what_if(station):
    feeder = grid.find_device(station, "Feeder A").device
    fed = grid.supply(station, NORMAL, feeder)
    assert (fed.feeder.name, fed.downstream_mw, fed.meshed) == ("QA-CB", 2.2, False)
    assert [load.name for load in fed.downstream_loads] == ["Town A", "Millstone"]
    outage = grid.what_if(station, out=[feeder])
    assert (outage.lost_load_mw, [tie.name for tie in outage.ties]) == (2.2, ["QT-B"])
    assert grid.what_if(station, out=[feeder], close=[outage.ties[0].id]).lost_load_mw == 0
    assert not grid.what_if(station, close=[outage.ties[0].id]).radial
    assert grid.what_if(station, load_scale=2).after.load_mw == 8.6


def test_load_at_stake_counts_each_load_once(sample):
    overhead = grid.overhead_lines(sample)
    together = grid.load_at_stake(sample, NORMAL, [line.device for line in overhead])
    assert len(overhead) == 10 and all(line.coordinates for line in overhead)
    stakes = [line.load_at_stake_mw for line in overhead]
    assert max(stakes) <= together < sum(stakes)


def test_facts_follow_the_state(sample):
    state = grid.State(switches={7: False}, tags=[grid.Tag(device="switch:7", holder="line:5")])
    line, switch = (grid.describe(sample, state, key) for key in ("line:5", "switch:7"))
    assert [(each.device.id, each.closed) for each in line.switches] == [(7, False), (8, True)]
    assert (switch.closed, switch.normally_closed, switch.tags) == (False, True, state.tags)
    assert line.ratings["max_i_ka"] > 0
    with pytest.raises(Problem, match="switch 999"):
        grid.power_flow(sample, grid.State(switches={999: True}))


def test_geojson_shows_dead_sections_and_marks_a_generated_layout(sample, station):
    drawn = grid.geojson(sample, grid.State(switches={99: False}))
    dead = [each["properties"] for each in drawn["features"] if not each["properties"]["energised"]]
    assert drawn["layout"] == "geographic" and dead and all(each.get("vm_pu") is None for each in dead)
    generated = json.loads(json.dumps(grid.geojson(station), allow_nan=False))
    buses = [each for each in generated["features"] if each["properties"]["layer"] == "bus"]
    assert generated["layout"] == "generated"
    assert len({tuple(bus["geometry"]["coordinates"]) for bus in buses}) == len(station.buses)
