import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.apps import grid
from tests.apps.grid.network.networks import after, substation

NORMAL = grid.State()
TRANSFER = "close QT-B; open QA-END; "
ISOLATED = TRANSFER + "open QA-CB; open QA-L; open QA-M; "
EARTHED = ISOLATED + "tag QA-END, QA-L; prove Feeder A dead; earth Feeder A; "


def checked(network, text, state=NORMAL, **options):
    return grid.check_steps(network, state, grid.parse_order(network, text), **options)


@pytest.mark.parametrize(
    "text",
    [
        EARTHED,
        EARTHED
        + "remove the earth from Feeder A; untag QA-END, QA-L; close QA-M, QA-L, QA-CB, QA-END; open QT-B",
        "close QA-R; open QA-M",
        "open QC-CB; open QC-M; open QC-R",
        "open QC-CB; open QC-R; open QC-M",
        "open QS; tag QS; tag Solar park; prove Solar spur dead; earth Solar spur",
    ],
)
def test_right_orders_pass(station, text):
    assert checked(station, text).reasons == []


@pytest.mark.parametrize(
    ("text", "step", "code"),
    [
        ("open QT-B", 1, "already_open"),
        ("close QS", 1, "already_closed"),
        ("open QA-L", 1, "disconnector_under_load"),
        ("open QM", 1, "disconnector_under_load"),
        (ISOLATED + "close QA-END; close QA-M; close QA-CB; close QA-L", 9, "disconnector_under_load"),
        (ISOLATED + "close QA-CB; close QA-M", 7, "breaker_first"),
        (TRANSFER + "open QA-CB; open QA-M", 4, "line_side_first"),
        (ISOLATED + "close QA-L", 6, "bus_side_first"),
        ("open QC-CB; close QA-R; open QA-M", 2, "breaker_first"),
        ("earth Feeder A", 1, "still_live"),
        (TRANSFER + "prove Feeder A dead", 3, "still_live"),
        (ISOLATED + "earth Feeder A", 6, "not_proved_dead"),
        (ISOLATED + "prove Feeder A dead; close QA-END; open QA-END; earth Feeder A", 9, "not_proved_dead"),
        (EARTHED + "close QA-END", 10, "tagged"),
        (EARTHED + "untag QA-L", 10, "tag_guards_earth"),
        (ISOLATED + "prove Feeder A dead; earth Feeder A", 7, "zone_not_secured"),
        (ISOLATED + "tag QA-END, QA-CB; prove Feeder A dead; earth Feeder A", 9, "zone_not_secured"),
        ("tag QT-B; close QT-B", 2, "tagged"),
        ("untag QS", 1, "not_tagged"),
        ("remove the earth from Ring link", 1, "not_earthed"),
        ("open QS; prove Solar spur dead; earth Solar spur", 3, "generation_not_secured"),
        ("open QA-END; close QT-B", 1, "opens_before_tie"),
        ("open QA-CB", 1, "opens_before_tie"),
        ("close QT-B", 1, "ends_meshed"),
    ],
)
def test_each_rule_rejects_a_wrong_order_at_its_step(station, text, step, code):
    result = checked(station, text)
    assert (result.order, result.verdict.failed_step, result.verdict.failure.code) == (None, step, code)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("open SB DS2.1", "disconnector_under_load"),
        ("open SB CB4; open SB DS4.2", "line_side_first"),
        ("open SB CB4; open SB DS4.1; open SB DS4.2", None),
        ("open DB CB2; open DB DS4", "line_side_first"),
        ("open DB CB2; open DB DS11; open DB DS4", None),
    ],
)
def test_bays_are_found_in_pandapowers_example(multivoltage, text, code):
    failure = checked(multivoltage, text).verdict.failure
    assert (failure and failure.code) == code


def test_an_earth_without_tags_is_still_kept_dead(station):
    state = after(station, grid.parse_order(station, ISOLATED + "earth Feeder A"))
    assert checked(station, "close QA-END", state).verdict.failure.code == "closes_onto_earth"
    assert checked(station, "close QA-M; close QA-L", state).verdict.failure.code == "breaks_isolation"


def test_limits_hold_after_every_step_not_only_the_last(sample):
    verdict = checked(sample, "close Switch 48; open Switch 99; close Switch 99; open Switch 48").verdict
    assert (verdict.failed_step, verdict.checks[0].rule) == (2, "limits")


def test_lost_load_back_feed_and_a_live_target_are_told(station):
    result = checked(station, "open QS")
    assert result.order.lost_load_mw == 0.1
    assert [warning.code for warning in result.verdict.warnings] == ["load_lost", "generation_in_zone"]
    assert checked(station, "open QA-CB", shed=True).order.lost_load_mw == 2.2
    assert checked(station, TRANSFER, target="line:0").verdict.failure.code == "target_live"
    understated = result.order.model_copy(update={"lost_load_mw": 0})
    assert grid.check(station, NORMAL, understated).failure.code == "undeclared_loss"


def test_recheck_stops_an_order_only_for_a_change_that_matters(sample, station):
    order = grid.plan(sample, NORMAL, "isolate", "line:5").order
    for done in range(len(order.steps)):
        assert grid.recheck(sample, after(sample, order.steps[:done]), order, done).ok
    far = next(switch for switch in sample.switches if switch.key not in order.touches)
    elsewhere = grid.State(tags=[grid.Tag(device=far.key)])
    assert grid.recheck(sample, elsewhere, order).ok
    assert grid.fingerprint(sample, elsewhere) != grid.fingerprint(sample, NORMAL)
    for state, done in ((grid.State(tags=[grid.Tag(device="switch:8")]), 0), (NORMAL, 1)):
        assert grid.recheck(sample, state, order, done).failure.code == "device_changed"
    assert grid.recheck(station, NORMAL, order).failure.code == "network_changed"
    same_loop, spur = (grid.plan(sample, NORMAL, "isolate", key).order for key in ("line:10", "line:6"))
    assert set(order.touches) & set(same_loop.touches) and not set(order.touches) & set(spur.touches)


NET = substation()


def live_lines(closed):
    """By networkx, on pandapower's tables."""
    graph = nx.Graph()
    for index, line in NET.line.iterrows():
        graph.add_edges_from((("line", index), end) for end in (line.from_bus, line.to_bus))
    for switch in NET.switch.itertuples():
        other = switch.element if switch.et == "b" else ("line", switch.element)
        (graph.add_edge if closed[switch.Index] else lambda *edge: graph.remove_edges_from([edge]))(
            switch.bus, other
        )
    graph.add_node(0)
    return {f"line:{node[1]}" for node in nx.node_connected_component(graph, 0) if isinstance(node, tuple)}


@given(
    st.lists(
        st.tuples(st.sampled_from(["move", "move", "move", "tag", "earth"]), st.integers(0, 99)), max_size=20
    )
)
def test_no_accepted_steps_ever_energise_an_earth_or_move_a_tagged_switch(station, choices):
    state = after(station, grid.parse_order(station, ISOLATED))
    for action, number in choices:
        switch, line = (
            station.switches[number % len(NET.switch)],
            station.device(f"line:{number % len(NET.line)}"),
        )
        move = "open" if station.closed(state)[switch.id] else "close"
        steps = {
            "move": [grid.make_step(move, switch)],
            "tag": [grid.make_step("tag", switch)],
            "earth": [grid.make_step("prove_dead", line), grid.make_step("earth", line)],
        }[action]
        if grid.check_steps(station, state, steps, shed=True).order:
            assert action != "move" or not state.is_tagged(switch.key)
            state = after(station, steps, state)
            assert live_lines(station.closed(state)).isdisjoint(state.earths)
