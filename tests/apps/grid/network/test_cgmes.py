import cmath
import math
import zipfile

import pytest

from signoff.apps import grid
from signoff.errors import Problem
from tests.apps.grid.network.cgmes import NAMESPACES, element, write_cgmes


def equipment(kind, name, *nodes, connected="true", **fields):
    return [element(kind, name, **fields)] + [
        element(
            "Terminal",
            f"{name}{end}",
            Terminal_ConductingEquipment=f"#{name}",
            Terminal_ConnectivityNode=f"#{node}",
            ACDCTerminal_sequenceNumber=end,
            ACDCTerminal_connected=connected if end == len(nodes) else "true",
        )
        for end, node in enumerate(nodes, 1)
    ]


def bus(name, kv):
    return [
        element("BaseVoltage", f"{name}KV", BaseVoltage_nominalVoltage=kv),
        element("VoltageLevel", f"{name}VL", VoltageLevel_BaseVoltage=f"#{name}KV"),
        element("ConnectivityNode", name, ConnectivityNode_ConnectivityNodeContainer=f"#{name}VL"),
    ]


def line(name, *nodes, r=0, x=0, bch=0, **fields):
    values = {"ACLineSegment_r": r, "ACLineSegment_x": x, "ACLineSegment_bch": bch}
    return equipment("ACLineSegment", name, *nodes, **values, **fields)


def load(name, node, p):
    return equipment("ConformLoad", name, node, EnergyConsumer_p=p, EnergyConsumer_q=0)


def transformer(*windings):
    return equipment("PowerTransformer", "T", *(node for node, _, _ in windings)) + [
        element(
            "PowerTransformerEnd",
            f"W{end}",
            TransformerEnd_endNumber=end,
            TransformerEnd_Terminal=f"#T{end}",
            PowerTransformerEnd_PowerTransformer="#T",
            PowerTransformerEnd_ratedU=kv,
            PowerTransformerEnd_r=r,
        )
        for end, (_, kv, r) in enumerate(windings, 1)
    ]


def generator(node, watched, kv):
    mode = f"{NAMESPACES[2]}RegulatingControlModeKind.voltage"
    control = {"Control_mode": mode, "Control_Terminal": f"#{watched}", "Control_targetValue": kv}
    fields = {"Machine_p": 0, "Machine_q": 0, "Machine_maxQ": 0, "Machine_RegulatingControl": "#MC"}
    return [
        element("RegulatingControl", "MC", **control),
        *equipment("SynchronousMachine", "M", node, **fields),
    ]


def solved(folder, added, solved_kv=None, **more):
    write_cgmes(folder, 2, solved_kv, EQ=added, **more)
    return {each.name: each for each in grid.power_flow(grid.load_network(folder)).buses}


@pytest.mark.parametrize("version", [2, 3])
def test_a_zip_a_folder_or_any_one_file_gives_the_model_with_its_switches(tmp_path, version):
    (folder := tmp_path / "loose").mkdir()
    files = write_cgmes(folder, version)
    (folder / "notes.xml").write_text("<notes/>")
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        for file in files:
            with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
                inner.write(file, file.name)
            archive.write(tmp_path / "inner.zip", f"day/{file.stem}.zip")
    for path in (tmp_path / "model.zip", folder, *files):
        network = grid.load_network(path)
        assert grid.power_flow(network).summary.min_vm_pu == pytest.approx(0.9, abs=1e-4)
        assert grid.supply(network, grid.State(), "line:0").feeder.name == "Q1"


@pytest.mark.parametrize("missing", ["EQ", "SSH"])
def test_a_missing_profile_is_named(tmp_path, missing):
    write_cgmes(tmp_path, 2)
    (tmp_path / f"{missing}.xml").unlink()
    with pytest.raises(Problem, match="EQ and SSH"):
        grid.load_network(tmp_path)


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (equipment("FrequencyConverter", "F", "C"), "F is a FrequencyConverter"),
        ([element("EnergyConsumer", "P", False, EnergyConsumer_p=1)], "two operating states"),
        (line("X", "C", "Far", x=1), "Add the boundary files"),
        (generator("C", "M1", 20000), "must be in kV"),
        (bus("D", 20) + line("X", "C", "D", x="4,5"), "X has no number for x"),
    ],
)
def test_what_we_cannot_read_rightly_is_refused(tmp_path, added, message):
    with pytest.raises(Problem, match=message):
        solved(tmp_path, added)


def test_a_solution_that_we_cannot_reproduce_is_refused(tmp_path):
    with pytest.raises(Problem, match=r"0\.900 pu, but its SV profile says 0\.975"):
        solved(tmp_path, [], solved_kv=19.5)


def test_a_line_between_base_voltages_is_in_ohms_unless_its_shunts_step_the_voltage(tmp_path):
    added = bus("D", 25) + line("X", "A", "D", x=1) + bus("E", 25) + line("Y", "A", "E", x=1, bch=-0.05)
    buses = solved(tmp_path, added)
    assert (buses["D"].vm_pu, buses["E"].vm_pu) == pytest.approx((0.8, 1))


def test_a_boundary_point_needs_no_file_and_a_disconnected_end_is_dead(tmp_path):
    added = line("X", "A", "Far", r=4, ConductingEquipment_BaseVoltage="#KV")
    added += equipment("EquivalentInjection", "I", "Far", Injection_p=16, Injection_q=0)
    buses = solved(tmp_path, added + bus("D", 20) + line("Y", "A", "D", r=1, connected="false"))
    assert (buses["Boundary of X"].vm_pu, buses["D"].vm_pu) == (pytest.approx(0.8), None)


@pytest.mark.parametrize(
    ("kind", "winding", "fields", "voltage"),
    [
        ("RatioTapChanger", 1, {"Tap_stepVoltageIncrement": 2.5}, 1 / 1.05),
        ("RatioTapChanger", 2, {"Tap_stepVoltageIncrement": 2.5}, 1.05),
        ("PhaseTapChangerLinear", 1, {"Tap_stepPhaseShiftIncrement": 3}, cmath.rect(1, math.radians(-6))),
        ("PhaseTapChangerSymmetrical", 2, {"Tap_voltageStepIncrement": 5}, (1 + 0.05j) / (1 - 0.05j)),
        (
            "PhaseTapChangerAsymmetrical",
            2,
            {"Tap_voltageStepIncrement": 5, "Tap_windingConnectionAngle": 90},
            1 + 0.1j,
        ),
        (
            "PhaseTapChangerTabular",
            2,
            {"Tap_PhaseTapChangerTable": "#Table"},
            cmath.rect(1.02, math.radians(4)),
        ),
    ],
)
def test_taps(tmp_path, kind, winding, fields, voltage):
    point = {"Point_PhaseTapChangerTable": "#Table", "Point_step": 7, "Point_ratio": 1.02, "Point_angle": 4}
    tap = element(
        kind,
        "Tap",
        Tap_TransformerEnd=f"#W{winding}",
        Tap_step=7,
        Tap_normalStep=5,
        Tap_neutralStep=5,
        **fields,
    )
    added = [*bus("D", 10), *transformer(("A", 20, 1), ("D", 10, 0)), tap]
    far = solved(tmp_path, [*added, element("PhaseTapChangerTablePoint", "Point", **point)])["D"]
    assert cmath.rect(far.vm_pu, math.radians(far.va_degree)) == pytest.approx(voltage)


def test_three_windings_share_a_star(tmp_path):
    added = bus("D", 10) + bus("E", 5) + transformer(("A", 20, 2), ("D", 10, 0.5), ("E", 5, 0.1))
    buses = solved(tmp_path, added + load("PD", "D", 9))
    assert (buses["D"].vm_pu, buses["E"].vm_pu) == pytest.approx((0.9, 0.95))


def test_a_generator_holds_a_distant_bus(tmp_path):
    added = bus("D", 20) + bus("E", 20) + line("X", "A", "D", x=1) + line("Y", "D", "E", x=2)
    buses = solved(tmp_path, added + generator("E", "X2", 20.2))
    assert (buses["D"].vm_pu, buses["E"].vm_pu) == pytest.approx((1.01, 1.03), abs=1e-5)


def test_a_generator_at_its_reactive_limit_stays_there(tmp_path):
    flow = element("SvPowerFlow", "F", SvPowerFlow_Terminal="#M1", SvPowerFlow_p=0, SvPowerFlow_q=0)
    assert solved(tmp_path, generator("C", "M1", 20), 18, SV=[flow])["C"].vm_pu == pytest.approx(
        0.9, abs=1e-4
    )


@pytest.mark.parametrize(("loads", "voltage"), [(load("PD", "D", 1), pytest.approx(1.02)), ([], None)])
def test_a_generator_supplies_its_own_island_only_if_that_has_load(tmp_path, loads, voltage):
    assert solved(tmp_path, bus("D", 20) + generator("D", "M1", 20.4) + loads)["D"].vm_pu == voltage


def test_loading_is_against_the_permanent_limit(tmp_path):
    added = [element("OperationalLimitSet", "Set", Set_Terminal="#L1")]
    for kind, amperes in (("tatl", 100), ("patl", 500)):
        links = {"Limit_OperationalLimitSet": "#Set", "Limit_OperationalLimitType": f"#{kind}"}
        added.append(element("OperationalLimitType", kind, Type_limitType=f"{NAMESPACES[2]}Kind.{kind}"))
        added.append(element("CurrentLimit", f"I{kind}", Limit_value=amperes, **links))
    write_cgmes(tmp_path, 2, EQ=added)
    summary = grid.power_flow(grid.load_network(tmp_path)).summary
    assert summary.max_loading_percent == pytest.approx(100 * 9 / 18 / 3**0.5 / 0.5, abs=0.01)


def test_a_junction_at_no_node_is_left_out(tmp_path):
    junction = [element("Junction", "J"), element("Terminal", "J1", Terminal_ConductingEquipment="#J")]
    assert solved(tmp_path, junction)["C"].vm_pu == pytest.approx(0.9, abs=1e-4)


def along_the_line(kind, name, km, *nodes, **fields):
    return equipment(kind, name, *nodes, Point_ACLineSegment="#L", Point_lengthFromTerminal1=km, **fields)


@pytest.mark.parametrize("nodes", [(), ("D", "E")])
@pytest.mark.parametrize(("is_open", "voltage"), [("false", pytest.approx(0.9, abs=1e-4)), ("true", None)])
def test_a_cut_opens_its_line(tmp_path, nodes, is_open, voltage):
    cut = along_the_line("Cut", "K", 0.25, *nodes, Switch_normalOpen=is_open)
    buses = solved(tmp_path, bus("D", 20) + bus("E", 20) + cut)
    assert buses["C"].vm_pu == voltage
    near_side = buses["D" if nodes else "K side 1"].vm_pu
    assert near_side == pytest.approx(1 if voltage is None else 0.975, abs=1e-4)


def test_a_clamp_feeds_from_part_of_the_way_along_its_line(tmp_path):
    clamps = along_the_line("Clamp", "K", 0.75, "D") + along_the_line("Clamp", "J", 0.25, "E")
    buses = solved(tmp_path, bus("D", 20) + bus("E", 20) + clamps)
    assert [buses[name].vm_pu for name in "EDC"] == pytest.approx([0.975, 0.925, 0.9], abs=1e-4)


def test_a_cut_beyond_the_end_of_its_line_is_refused(tmp_path):
    with pytest.raises(Problem, match="Cut K lies beyond the end of its line, L"):
        solved(tmp_path, along_the_line("Cut", "K", 120, Switch_normalOpen="true"))


def test_external_grids_of_the_same_priority_share_the_load(tmp_path):
    mode = f"{NAMESPACES[2]}RegulatingControlModeKind.voltage"
    control = element("RegulatingControl", "HC", Control_mode=mode, Control_targetValue=20)
    fields = {"Grid_referencePriority": 1, "Grid_p": 0, "Grid_q": 0, "Grid_RegulatingControl": "#HC"}
    added = [control, *bus("D", 20), *equipment("ExternalNetworkInjection", "H", "D", **fields)]
    buses = solved(tmp_path, added + line("X", "D", "C", r=4, x=0.01))
    assert buses["C"].vm_pu == pytest.approx((1 + 0.82**0.5) / 2, abs=1e-4)  # v (1 - v) = 0.045


def test_a_compensator_off_its_target_keeps_its_solved_power(tmp_path):
    mode = f"{NAMESPACES[2]}RegulatingControlModeKind.voltage"
    control = element("RegulatingControl", "SC", Control_mode=mode, Control_targetValue=20)
    added = [control, *bus("D", 20), *line("X", "A", "D", x=4)]
    added += equipment(
        "StaticVarCompensator",
        "SVC",
        "D",
        Unit_q=0,
        Unit_controlEnabled="false",
        Unit_RegulatingControl="#SC",
    )
    flow = element("SvPowerFlow", "F", SvPowerFlow_Terminal="#SVC1", SvPowerFlow_p=0, SvPowerFlow_q=16)
    assert solved(tmp_path, added, 18, SV=[flow])["D"].vm_pu == pytest.approx(0.8)


def test_an_odd_ratio_across_a_tiny_impedance_is_solved(tmp_path):
    added = bus("D", 10) + bus("E", 5) + transformer(("A", 20, 2), ("D", 16, 1e-4), ("E", 5, 0.1))
    added += bus("F", 10) + line("X", "D", "F", r=0.01, x=1)
    buses = solved(tmp_path, added + load("PF", "F", 0.01))
    assert buses["D"].vm_pu == pytest.approx(1.6, abs=1e-3)
