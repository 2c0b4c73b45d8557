import datetime as dt
import json
import sys

import pandapower as pp
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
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


def history(sample, folder, text):
    (folder / "log.csv").write_text(text, encoding="utf-8")
    return grid.maintenance_history(sample, folder / "log.csv", "line:5")


@pytest.mark.parametrize(
    "text",
    [
        "device,date,work\nLine 5,2024-03-04,Patrol\nLine 6,2024-01-13,Other\n",
        '\ufeffLog 2024\n\n Work ;Equipment;Next due date;Date\n"Patrol";line5;;4.3.2024\n;;;\nTotal;;;\n',
        "Asset\tDate\tDescription\nLine 5\t03/04/2024\tPatrol\nLine 6\t01/13/2024\tOther\n",
        "设备名称,检修日期,工作内容\n线路5,2024年3月4日,Patrol\n",
        "device,date,work\nLine 5,4 Mar 2024 10:30,Patrol\n",
        "device,date,work\nLine 5,45355,Patrol\n",
    ],
)
def test_maintenance_as_people_save_it(sample, tmp_path, text):
    records = history(sample, tmp_path, text).records
    assert [(record.date, record.work) for record in records] == [(dt.date(2024, 3, 4), "Patrol")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("device,date\nLine 5,03/04/2024\n", "Row 2.*day or month"),
        ("device,date\nLine 5,March\n", "Row 2.*not a date"),
        ("device,date,work\nLine 5,2024-03-04,cut,trees\n", "Row 2 has more cells"),
        ("a,b\n1,2\n", "header row"),
    ],
)
def test_unclear_maintenance_names_the_cause(sample, tmp_path, text, message):
    with pytest.raises(Problem, match=message):
        history(sample, tmp_path, text)


def test_maintenance_workbook_and_sample(sample, station, tmp_path):
    book = Workbook()
    for row in (
        ["Device", "Date", "Crew"],
        ["Line 5", dt.date(2024, 3, 4), "North"],
        ["Crane", dt.date(2024, 1, 1)],
    ):
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    found = grid.maintenance_history(sample, tmp_path / "log.xlsx", "line:5")
    assert (found.records[0].details, found.unmatched, found.sample) == ({"Crew": "North"}, ["Crane"], False)
    made_up = grid.maintenance_history(sample, None, "line:5")
    assert made_up.sample and made_up.records
    assert grid.maintenance_history(station, None).records == []
