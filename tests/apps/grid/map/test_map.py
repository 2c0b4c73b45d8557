import json

import pytest
import shapely
from shapely.geometry import shape

from signoff.apps import grid
from signoff.errors import Problem

CENTRE = {"lat": 48.41, "lon": 7.78}


def point(lon, lat, **properties):
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [lon, lat]},
        "properties": properties,
    }


def write_layer(path, features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def asked(chat, text="Show the map"):
    questions = {question["kind"]: question for question in chat.say(text).questions}
    assert set(questions) == {"request_viewport", "multi_field_request"}
    return questions["request_viewport"], questions["multi_field_request"]


def drawn(chat, viewport, options):
    where, what = asked(chat)
    return chat.run(command={"resume": {where["request_id"]: viewport, what["request_id"]: options}})


def parts(turn):
    return {feature["properties"]["layer"] for feature in turn.result["geojson"]["features"]}


def test_detail_is_clipped_to_the_view_and_an_overview_is_lighter(server):
    chat = server.chat("map")
    near = drawn(chat, CENTRE | {"zoom": 15}, {"style": "voltage"})
    window = shapely.box(*near.result["geojson"]["bbox"]).buffer(1e-9)
    assert all(window.covers(shape(feature["geometry"])) for feature in near.result["geojson"]["features"])
    assert (near.status, near.result["style"]) == ("done", "voltage") and {"bus", "line", "switch"} <= parts(
        near
    )
    far = drawn(chat, CENTRE | {"zoom": 9}, {})
    assert (parts(far), far.result["counts"]) == ({"line", "trafo", "source", "switch"}, {"grid": 191})
    elsewhere = drawn(chat, {"lat": 0, "lon": 0, "zoom": 14}, {})
    assert parts(elsewhere) == set() and "latitude 48." in elsewhere.text


def test_the_questions_are_answered_one_at_a_time_and_in_chinese(server):
    chat = server.chat("map")
    where, what = asked(chat, "显示线路5附近的地图")
    assert where["suggested"]["zoom"] >= 13
    assert what["expected_format"]["properties"]["layers"]["items"]["oneOf"][0]["title"] == "电网"
    assert chat.answer({"layers": ["grid"]}, what).question["kind"] == "request_viewport"
    assert chat.answer({"lat": 99, "lon": 0, "zoom": 3}, where).question["kind"] == "validation_error"
    turn = chat.answer(where["suggested"], where)
    assert "详细地图" in turn.text and "line:5" in {
        feature["id"] for feature in turn.result["geojson"]["features"]
    }


def test_own_layers_show_and_a_broken_one_is_named(server, tmp_path):
    write_layer(tmp_path / "depots.geojson", [point(7.78, 48.41, layer="mine"), point(9, 50)])
    (tmp_path / "broken.json").write_text("{")
    person = server.user("cartographer", team="maps")
    server.cli("team", "set", "maps", f"layers={tmp_path}")
    turn = drawn(person.chat("map"), CENTRE | {"zoom": 14}, {"layers": ["depots", "broken"]})
    assert turn.result["geojson"]["features"] == [point(7.78, 48.41, layer="mine") | {"layer": "depots"}]
    assert "broken.json" in turn["degraded"][0]


def test_a_view_across_the_antimeridian_and_a_crowd_of_points():
    layer = grid.Layer([point(179.9, 0), point(-179.9, 0), point(0, 0)])
    assert len(grid.Viewport(0, 180, 8).clip(layer)[0]) == 2
    crowd = grid.Layer([point(10 + step * 1e-5, 10) for step in range(500)])
    assert [grid.Viewport(10, 10, zoom).clip(crowd)[1] for zoom in (3, 14)] == [499, 0]


@pytest.mark.parametrize(
    ("features", "message"),
    [([point(412000, 5360000)], "WGS 84"), ([{"geometry": {"type": "Blob"}}], "not valid GeoJSON")],
)
def test_a_layer_that_cannot_be_placed_says_why(tmp_path, features, message):
    write_layer(tmp_path / "a.geojson", features)
    with pytest.raises(Problem, match=message):
        grid.layer_files(tmp_path)[0].read()
