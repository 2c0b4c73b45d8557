"""Faults, returns and ratings: the same rules hold for planned, typed and edited orders."""

import copy

import pandapower as pp
import pandapower.networks as pn
import pytest

from signoff.apps import grid
from tests.apps.grid.network.networks import after, replay_fault_order, saved, substation

NORMAL = grid.State()


def faulted(network, key, state=NORMAL):
    return grid.with_fault(network, state, network.device(key))


def repaired(network, state, key):
    return grid.apply_event(network, state, "repaired", network.device(key))[0]


def done(network, state, goal, target=None):
    return after(network, grid.plan(network, state, goal, target).order.steps, state)


def edited(network, state, order, steps, **changes):
    draft = grid.Order(goal=order.goal, target=order.target, steps=steps).model_copy(update=changes)
    return grid.seal(network, state, draft)


def typed(network, state, text):
    return grid.check_steps(network, state, grid.parse_order(network, text))


def codes(notes):
    return [note.code for note in notes]


def texts(plan):
    return [step.text for step in plan.order.steps]


@pytest.mark.parametrize("goal", ["fault", "typed", "isolate", "relieve", "restore", "resupply"])
def test_no_goal_lets_an_order_close_onto_a_fault(sample, goal):
    state = faulted(sample, "line:5")
    order = grid.plan(sample, state, "fault", "line:5").order
    for at, switch, code in ((0, 14, "fault_still_live"), (1, 107, "closes_onto_fault")):
        tie = grid.parse_order(sample, f"close Switch {switch}")
        result = edited(sample, state, order, [*order.steps[:at], *tie, *order.steps[at:]], goal=goal)
        assert (result.verdict.failed_step, codes(result.reasons)) == (at + 1, [code])


@pytest.mark.parametrize("goal", ["fault", "typed"])
def test_a_safe_edit_of_a_fault_order_passes(sample, goal):
    state = faulted(sample, "line:5")
    order = grid.plan(sample, state, "fault", "line:5").order
    trip, one, other, *rest = order.steps
    for steps in ([trip, other, one, *rest], [trip, one, other]):
        assert edited(sample, state, order, steps, goal=goal).reasons == []
    elsewhere = grid.parse_order(sample, "open Switch 99")
    assert codes(edited(sample, state, order, order.steps + elsewhere).reasons) == ["opens_before_tie"]


def test_an_edit_that_drops_the_tags_does_not_earth(sample):
    order = grid.plan(sample, NORMAL, "isolate", "line:5").order
    steps = [step for step in order.steps if step.action != "tag"]
    assert codes(edited(sample, NORMAL, order, steps).reasons) == ["zone_not_secured"]


def test_a_return_touches_only_its_own_work(sample):
    moved = after(sample, grid.plan(sample, NORMAL, "relieve", "trafo:142", below=84).order.steps)
    assert done(sample, done(sample, moved, "isolate", "line:6"), "restore", "line:6") == moved

    # Line 100's load is on the feeder of Line 44, whose fault order was cancelled after the trip.
    state = faulted(sample, "line:44", done(sample, NORMAL, "isolate", "line:100"))
    state = after(sample, grid.plan(sample, state, "fault", "line:44").order.steps[:1], state)
    state = done(sample, state, "restore", "line:100")
    assert state.switches == {321: False} and not grid.describe(sample, state, "line:44").energised

    both = done(sample, done(sample, NORMAL, "isolate", "line:5"), "isolate", "line:6")
    order = grid.plan(sample, both, "restore", "line:6").order
    other = grid.plan(sample, both, "restore", "line:5").order
    assert codes(edited(sample, both, order, order.steps + other.steps).reasons) == ["anothers_work"]
    assert codes(grid.check_steps(sample, both, order.steps + other.steps).reasons) == ["anothers_work"]


def test_a_line_switched_out_by_a_typed_order_is_returned_by_name(sample):
    out = after(sample, typed(sample, NORMAL, "close Switch 14; open Switch 7, Switch 8").order.steps)
    assert done(sample, done(sample, out, "isolate", "line:5"), "restore", "line:5") == NORMAL


def test_a_fault_stays_until_its_repair(sample):
    state = done(sample, faulted(sample, "line:5"), "fault", "line:5")
    assert codes(grid.plan(sample, state, "restore", "line:5").reasons) == ["not_repaired"]
    lifted = "remove the earth from Line 5; untag Switch 7, Switch 8; close Switch 7"
    assert codes(typed(sample, state, lifted).reasons) == ["closes_onto_fault"]
    assert done(sample, repaired(sample, state, "line:5"), "restore", "line:5") == NORMAL


def test_restoring_supply_lifts_no_earth_and_feeds_no_fault(sample):
    working = done(sample, NORMAL, "isolate", "line:100")
    state = faulted(sample, "line:5", working)
    restored = done(sample, state, "resupply")
    assert (restored.earths, restored.tags, restored.faults) == (state.earths, state.tags, state.faults)
    assert not grid.describe(sample, restored, "line:5").energised
    assert grid.power_flow(sample, restored).summary.lost_load_mw == 0
    assert codes(grid.plan(sample, restored, "restore").reasons)[0] == "nothing_to_return"
    assert done(sample, repaired(sample, restored, "line:5"), "restore", "line:5") == working


def test_a_fault_behind_a_breaker_keeps_its_feeder_off_until_it_is_found(sample):
    breaker = grid.supply(sample, NORMAL, "line:5").feeder
    state = faulted(sample, breaker.key)
    assert texts(grid.plan(sample, state, "fault", breaker)) == [f"Open {breaker.name}"]
    state = done(sample, state, "fault", breaker)
    for text in (f"close {breaker.name}", "open Switch 7, open Switch 8, close Switch 107"):
        assert codes(typed(sample, state, text).reasons) == ["closes_onto_fault_behind"]
    assert codes(grid.plan(sample, state, "resupply").reasons) == ["cannot_resupply", "open_faults"]
    state = done(sample, faulted(sample, "line:5", state), "fault", "line:5")
    assert grid.power_flow(sample, state).summary.lost_load_mw == 0
    assert done(sample, repaired(sample, state, "line:5"), "restore", "line:5") == NORMAL


@pytest.mark.parametrize("mark", [{"defective": ["switch:7"]}, {"tags": [grid.Tag(device="switch:7")]}])
def test_a_fault_is_isolated_beyond_a_switch_that_cannot_move(sample, mark):
    state = done(sample, faulted(sample, "line:5", grid.State(**mark)), "fault", "line:5")
    assert state.earths == ["line:5"] and 7 not in state.switches


def test_a_fault_is_isolated_beyond_a_bay_whose_breaker_is_stuck(station):
    state = faulted(station, "line:0", grid.State(defective=["switch:5"]))
    assert "Open QA-END" in texts(grid.plan(station, state, "fault", "line:0"))


def test_two_jobs_that_keep_each_other_dead_can_both_end(station):
    state = done(station, done(station, NORMAL, "isolate", "bus:7"), "isolate", "bus:8")
    first = grid.plan(station, state, "restore", "bus:7")
    assert "target_dead" in codes(first.verdict.warnings)
    assert done(station, after(station, first.order.steps, state), "restore", "bus:8") == NORMAL


def test_a_fault_with_no_switch_to_its_source_is_isolated_as_far_as_it_can_be(sample):
    plan = grid.plan(sample, NORMAL, "fault", "trafo:114")
    assert "fault_left_live" in codes(plan.verdict.warnings)
    assert "earth" not in [step.action for step in plan.order.steps]


@pytest.mark.parametrize(
    ("build", "every"), [(pn.create_cigre_network_mv, 2), (pn.example_multivoltage, 2), (pn.case33bw, 3)]
)
def test_every_line_gets_a_fault_order_and_comes_back(tmp_path, build, every):
    net = build()
    network = saved(net, tmp_path)
    for place, line in enumerate(network.devices("line")):
        state = faulted(network, line.key)
        order = grid.plan(network, state, "fault", line).order
        assert place % every or replay_fault_order(net, order) == []
        out = repaired(network, after(network, order.steps, state), line.key)
        back = done(network, out, "restore", line)
        # After this one, every single closing would deepen an undervoltage that the example ships with.
        assert back == NORMAL or (line.name, back.earths) == ("HV Line6", [])


def test_a_low_voltage_fault_trips_only_low_voltage_load(multivoltage):
    line = grid.find_device(multivoltage, "LV Line2.2").device
    assert grid.fault_effect(multivoltage, NORMAL, [line]).at_once_mw < 1


def test_the_effect_of_a_fault_is_that_of_its_order(sample):
    effect = grid.fault_effect(sample, NORMAL, [sample.device("line:5")])
    order = grid.plan(sample, NORMAL, "fault", "line:5").order
    assert (effect.at_once_mw, effect.after_switching_mw) == (order.interrupted_mw, order.lost_load_mw)


def test_a_second_transformer_is_put_back_or_its_loss_is_told(tmp_path):
    net = pp.create_empty_network()
    high, left, right, far = (pp.create_bus(net, kv) for kv in (110, 20, 20, 20))
    pp.create_ext_grid(net, high)
    for bus in (left, right):
        pp.create_switch(net, bus, pp.create_transformer(net, high, bus, "25 MVA 110/20 kV"), "t", type="CB")
        pp.create_load(net, bus, 2)
    pp.create_switch(net, left, right, "b", type="CB")
    pp.create_switch(net, left, pp.create_line(net, left, far, 1, "NA2XS2Y 1x185 RM/25 12/20 kV"), "l")
    network = saved(net, tmp_path)
    assert done(network, faulted(network, "line:0"), "fault", "line:0").switches == {3: False}
    warnings = codes(typed(network, NORMAL, "open Switch 0").verdict.warnings)
    assert warnings == ["transformer_left_out"]


def test_a_branch_is_its_own_switch_where_there_are_none(tmp_path):
    network = saved(pn.case33bw(), tmp_path)
    plan = grid.plan(network, NORMAL, "isolate", "line:12")
    assert [(step.action, step.switch) for step in plan.order.steps[:2]] == [("close", None), ("open", None)]
    assert "status_is_switch" in codes(plan.verdict.warnings) and plan.order.lost_load_mw == 0
    assert texts(typed(network, NORMAL, "\n".join(texts(plan)))) == texts(plan)


def test_a_line_out_of_service_is_isolated_before_it_is_earthed(oberrhein, tmp_path):
    net = copy.deepcopy(oberrhein)
    net.line.loc[5, "in_service"], net.switch.loc[14, "closed"] = False, True
    network = saved(net, tmp_path)
    assert codes(typed(network, NORMAL, "prove Line 5 dead; earth Line 5").reasons) == ["not_isolated"]
    out = done(network, NORMAL, "isolate", "line:5")
    assert (out.switches, len(out.tags), out.earths) == ({7: False, 8: False}, 2, ["line:5"])
    assert done(network, out, "restore", "line:5") == NORMAL


def test_a_switch_rating_is_a_limit_and_what_has_none_is_named(tmp_path):
    net = pn.simple_mv_open_ring_net()
    net.switch.in_ka = 0.1
    refusal = grid.plan(saved(net, tmp_path), NORMAL, "isolate", "line:0")
    assert refusal.order is None and refusal.reasons[1].params["value"] == pytest.approx(148, abs=1)
    net.switch.in_ka = net.line.max_i_ka = float("nan")
    verdict = grid.plan(saved(net, tmp_path, "bare.json"), NORMAL, "isolate", "line:0").verdict
    assert codes(verdict.not_checked)[-2:] == ["unrated_branches", "unrated_switches"]


def test_the_current_through_a_bus_switch_is_that_of_its_feeder(tmp_path):
    net = substation()
    net.switch.loc[net.switch.name == "QA-CB", "in_ka"] = 0.01
    pp.runpp(net, numba=False)
    [overload] = grid.power_flow(saved(net, tmp_path)).summary.violations
    assert overload.params["device"] == "QA-CB"
    assert overload.params["value"] == pytest.approx(net.res_line.i_from_ka[0] / 0.01 * 100, rel=1e-4)


def test_limits_come_from_the_request_then_the_file_then_the_team(tmp_path):
    net = pn.simple_mv_open_ring_net()
    plain = saved(net, tmp_path)
    net.line["max_loading_percent"] = 30.0
    strict, lax = saved(net, tmp_path, "strict.json"), grid.Limits(max_loading_percent=90)

    def limit_broken(network, **options):
        reasons = grid.plan(network, NORMAL, "isolate", "line:0", **options).reasons
        return reasons[1].params["limit"] if reasons else None

    assert (limit_broken(plain), limit_broken(strict), limit_broken(strict, limits=lax)) == (None, 30, None)
    assert limit_broken(plain.with_defaults(grid.Limits(max_loading_percent=35))) == 35
    assert limit_broken(strict.with_defaults(lax)) == 30
