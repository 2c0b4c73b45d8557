import json
import sys

import pandapower as pp
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandapower.control import Characteristic, SplineCharacteristic
from pandapower.io_utils import to_dict_of_dfs

from signoff.apps import grid
from signoff.apps.grid.network.readers.matlab import read_case
from signoff.errors import Problem
from tests.apps.grid.network.networks import saved, substation

CASE = """function mpc = two_buses
mpc.version = '2';  % it's version 2; of course
mpc.baseMVA = 10;
mpc.bus = [
  70 3 0 0 0 0 1 1 0 20  1 1.1 0.9;
  5  1 {load} 0 0 0 1 1 0 110 1 1.1 0.9
];
mpc.gen = [70, 0, 0, 9, -9, 1, 10, 1, 9, 0];
mpc.branch = [70 5 {r} 0 0 20 0 0 {ratio} 0 1 -360 360];
mpc.bus_name = {{ 'King''s % Road'; 'Hill' }};
"""
# With only resistance, v (1 - v) = p r, and here p r = 0.09.
PLAIN = CASE.format(load=9, r=0.1, ratio=0)


def load_text(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return grid.load_network(folder / name)


def voltages(network):
    return {bus.id: bus.vm_pu for bus in grid.power_flow(network).buses}


def test_matpower_keeps_its_numbers_names_and_tap_side(tmp_path):
    network = load_text(tmp_path, "a.m", PLAIN)
    assert voltages(network) == pytest.approx({70: 1, 5: 0.9})
    assert [bus.name for bus in network.buses] == ["King's % Road", "Hill"]
    # The tap is at the from bus, though that is the low-voltage one: v (1.25 - v) = 0.25.
    assert voltages(load_text(tmp_path, "b.m", CASE.format(load=25, r=0.1, ratio=0.8)))[5] == pytest.approx(1)


def test_matpower_as_a_script_or_with_an_editor_s_habits(tmp_path):
    script = "clear; clc;\nmpc = struct();" + PLAIN.partition("\n")[2] + "[~, ~, REF] = idx_bus(); disp('ok')"
    assert voltages(load_text(tmp_path, "a.m", script))[5] == pytest.approx(0.9)
    bracketed = PLAIN.replace("mpc = two_buses", "[mpc] = two_buses()").replace("\n", "\r\n")
    assert voltages(load_text(tmp_path, "b.m", bracketed))[5] == pytest.approx(0.9)


def test_matpower_conversions_are_applied(tmp_path):
    conversions = """[PQ, PV, REF, NONE, BUS_I, BUS_TYPE, ...
        PD, QD] = idx_bus;
    Vbase = mpc.bus(1, BASE_KV) * 1e3; Sbase = mpc.baseMVA * 1e6;
    mpc.branch(:, [BR_R BR_X]) = mpc.branch(:, [BR_R BR_X]) / (Vbase^2 / Sbase);
    %{
    mpc.bus(:, 3) = 0;
    %}
    mpc.bus(:, 3:4) = mpc.bus(:, [PD, QD]) ./ 1e3;
    """
    text = CASE.format(load=9000, r=4, ratio=0) + conversions
    assert voltages(load_text(tmp_path, "a.m", text))[5] == pytest.approx(0.9)


@pytest.mark.parametrize(
    "statement",
    [
        "mpc = scale_load(2, mpc);",
        "if x",
        "clear",
        "mpc.bus(9, 3) = 1;",
        "x = 2^3^2;",
        "x = open('f');",
        "x = 9^9^9^9;",
        "x = [1",
    ],
)
def test_matpower_refuses_other_statements_by_line(tmp_path, statement):
    with pytest.raises(Problem, match="Line 11"):
        load_text(tmp_path, "a.m", PLAIN + statement)


@given(
    st.lists(st.lists(st.floats(allow_nan=False), min_size=3, max_size=3), min_size=1),
    st.sampled_from([" ", ",", "\t"]),
)
def test_any_matlab_table_reads_back(rows, separator):
    body = "; % a ] comment\n".join(separator.join(map(repr, row)) for row in rows)
    assert read_case(f"mpc.bus = [{body}];")["bus"].tolist() == rows


@given(st.text("mpc.bus=[](){}:;,'1 \n%^/-x", max_size=30))
def test_any_matlab_text_is_read_or_refused(text):
    try:
        assert "baseMVA" in read_case(PLAIN + text)
    except Problem as problem:
        assert "Line" in problem.message


def test_excel_gives_the_same_network_even_under_a_title(oberrhein, sample, tmp_path):
    with pd.ExcelWriter(tmp_path / "net.xlsx", engine="openpyxl") as book:
        for name, table in to_dict_of_dfs(oberrhein, include_empty_tables=False).items():
            headed = table.rename(columns={"vn_kv": "Vn kV"})
            headed.to_excel(book, sheet_name=name, startrow=2)
            book.sheets[name]["A1"] = "Winter model"
    network = grid.load_network(tmp_path / "net.xlsx")
    assert voltages(network) == pytest.approx(voltages(sample))
    assert (network.identity, network.geographic) == (sample.identity, True)


def test_json_imports_nothing_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "named_by_file.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    content = json.loads(pp.to_json(substation()))
    content["_object"]["extra"] = {"_module": "named_by_file", "_class": "Thing", "_object": "{}"}
    assert load_text(tmp_path, "net.json", json.dumps(content)).counts()["line"] == 5
    assert "named_by_file" not in sys.modules


@pytest.mark.parametrize(
    ("table", "column", "value", "message"),
    [
        ("line", "to_bus", 99, "to_bus 99 is not in the bus table"),
        ("line", "length_km", "2 km", "length_km is “2 km”"),
        ("line", "length_km", 0, "impedance is zero"),
        ("load", "p_mw", None, "no value"),
        ("switch", "closed", "maybe", "not true or false"),
        ("ext_grid", "in_service", False, "no source"),
    ],
)
def test_bad_tables_are_named(tmp_path, table, column, value, message):
    net = substation()
    net[table][column] = [value, *net[table][column][1:]]
    with pytest.raises(Problem, match=message):
        saved(net, tmp_path)


@pytest.mark.parametrize("name", ["a.json", "a.xlsx", "a.zip", "a.xml", "a.m", "a.p"])
@pytest.mark.parametrize("text", ["", "[1]"])
def test_other_content_is_refused(tmp_path, name, text):
    with pytest.raises(Problem, match=f"Cannot read {name}"):
        load_text(tmp_path, name, text)


def test_the_cache_follows_the_file(tmp_path):
    file = tmp_path / "a.m"
    file.write_text(PLAIN)
    first = grid.load_network(file, tmp_path)
    assert grid.load_network(file, tmp_path) is first
    file.write_text(CASE.format(load=16, r=0.1, ratio=0))
    second = grid.load_network(file, tmp_path)
    assert voltages(second)[5] == pytest.approx(0.8)
    assert second.identity == first.identity and second.digest != first.digest
    assert grid.load_network(file.rename(tmp_path / "b.m"), tmp_path).data.nodes == second.data.nodes


def feeder():
    """A transformer on tap 1, with a load behind it."""
    net = pp.create_empty_network()
    high, low = pp.create_bus(net, 20), pp.create_bus(net, 0.4)
    pp.create_ext_grid(net, high)
    pp.create_transformer(net, high, low, "0.4 MVA 20/0.4 kV", tap_pos=1, name="T1")
    pp.create_load(net, low, 0.3, 0.2)
    return net


def solved_by_pandapower(net):
    pp.runpp(net, numba=False)
    return pytest.approx(net.res_bus.vm_pu.to_dict(), abs=1e-7)


@pytest.mark.parametrize(
    ("kind", "options", "vk_percent"),
    [
        (Characteristic, {}, 8),
        (SplineCharacteristic, {}, 7.75),
        (SplineCharacteristic, {"kind": "linear"}, 8),
    ],
)
def test_an_impedance_that_follows_the_tap_is_read_from_its_curve(tmp_path, kind, options, vk_percent):
    net, expected = feeder(), feeder()
    expected.trafo["vk_percent"] = float(vk_percent)
    curve = kind(net, [-2, 0, 2], [4, 6, 10], **options)
    net.trafo = net.trafo.assign(tap_dependent_impedance=True, vk_percent_characteristic=curve.index)
    assert voltages(saved(net, tmp_path)) == solved_by_pandapower(expected)
    del net["characteristic"]
    with pytest.raises(Problem, match="its curve is missing"):
        saved(net, tmp_path)


@pytest.mark.parametrize("version", [1.2, 1.5])
def test_a_file_of_version_1_with_its_kilowatts(tmp_path, version):
    line = {"from_bus": 0, "to_bus": 10, "length_km": 1, "r_ohm_per_km": 4, "x_ohm_per_km": 0.001, "df": 1}
    rows = {
        "bus": {0: {"vn_kv": 20}, 10: {"vn_kv": 20}},
        "ext_grid": {0: {"bus": 0, "vm_pu": 1, "va_degree": 0}},
        "line": {0: line | {"c_nf_per_km": 0, "max_i_ka": 1, "parallel": 1}},
        "load": {0: {"bus": 10, "p_kw": 9000, "q_kvar": 0, "scaling": 1}},
    }
    tables = {name: pd.DataFrame(table).T.assign(in_service=True).to_dict() for name, table in rows.items()}
    stated = {"version": version, "sn_kva": 1000, "f_hz": 50}
    content = tables | (stated if version < 1.4 else {"parameters": {"parameter": stated}})
    assert voltages(load_text(tmp_path, "old.json", json.dumps(content)))[10] == pytest.approx(0.9, abs=1e-5)


def test_a_tap_that_pandapower_would_ignore_is_named(tmp_path):
    net = feeder()
    assert saved(net, tmp_path).notes == []
    net.trafo["tap_changer_type"] = None
    network = saved(net, tmp_path)
    assert voltages(network) == solved_by_pandapower(net)
    [note] = network.notes
    assert note.text.startswith("T1 has the tap position 1 but no tap_changer_type")
