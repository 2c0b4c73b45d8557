"""Warnings as weather services really publish them."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from signoff.apps.grid.weather.alerts import load_alerts
from signoff.apps.grid.weather.exposure import lines_under
from signoff.errors import Problem
from tests.apps.grid.weather.fixtures import alert, info, serving

PAST, FUTURE = "2021-01-01T00:00:00-05:00", "2099-01-01T00:00:00+00:00"
RING = [[7, 48], [8, 48], [8, 49], [7, 49], [7, 48]]
ROUTES = {1: [(6.5, 48.5), (8.5, 48.5)], 2: [(48.5, 7.5), (48.6, 7.5)]}


def feature(identifier="n", geometry=None, **fields):
    given = {"id": identifier, "sender": "nws", "sent": PAST, "status": "Actual", "messageType": "Alert"}
    given |= {"category": "Met", "event": "High Wind Warning", "severity": "Severe", "areaDesc": "Coast"}
    given |= {
        "expires": PAST,
        "ends": FUTURE,
        "onset": None,
        "geocode": {"UGC": ["AKZ317"]},
        "references": [],
    }
    return {"type": "Feature", "geometry": geometry, "properties": given | fields}


def collection(*features, **more):
    return json.dumps({"type": "FeatureCollection", "features": features, **more})


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def parameter(name, value):
    return f"<parameter><valueName>{name}</valueName><value>{value}</value></parameter>"


@pytest.fixture
def load(tmp_path):
    def load(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_alerts(str(tmp_path), tmp_path)

    return load


def standing(alerts):
    return sorted(warning.identifier for warning in alerts.warnings)


def test_a_folder_is_read_whatever_its_files_are_called(load):
    dwd = zipped({"a.xml": alert("a"), "day/b.xml": alert("b"), "__MACOSX/._a.xml": "\0"})
    files = {"DWD.ZIP": dwd, "us/active.json": "\ufeff" + collection(feature("c")), "download": alert("d")}
    files |= {"one.geojson": json.dumps(feature("e")), "calm.zip": zipped({}), "calm.json": collection()}
    alerts = load(files | {"calm.atom": "<feed/>", ".DS_Store": "\0", "Thumbs.db": "\0"})
    assert (standing(alerts), alerts.unread) == (list("abcde"), [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "%PDF-1.7", "a.pdf: It is not readable XML"),
        ("a.zip", zipped({"a.xml": alert()})[:-30], "not a valid .zip"),
        ("a.zip", zipped({"inner.zip": zipped({"a.xml": alert()})}), "a.zip: inner.zip: It is not readable"),
        ("a.json", '{"warnings": {"1": []}}', "not alerts in the form of api.weather.gov"),
        ("a.json", collection(feature())[:-5], "not readable JSON"),
        ("a.json", collection({"properties": {"name": "Depot"}}), "Alert 1: An alert has no identifier"),
        ("a.json", collection(feature(geometry={"type": "Polygon"})), "Alert 1: It is JSON, but not"),
        ("a.json", collection(feature(ends=PAST), pagination={"next": "/2"}), "only one page"),
        ("a.atom", '<feed><entry><link href="/a"/></entry></feed>', "Links in a saved feed"),
    ],
)
def test_no_all_clear_is_given_past_what_was_not_read(load, name, content, cause):
    alerts = load({name: content, "over.cap": alert(body=info(expires=PAST))})
    assert alerts.warnings == [] and cause in alerts.unread[0]


def test_a_folder_with_nothing_readable_is_an_error(load):
    with pytest.raises(Problem, match="No warning could be read"):
        load({"a.pdf": "%PDF-1.7"})


def test_nws_areas_are_longitude_first_and_a_zone_alone_is_unplaced(load, tmp_path):
    shapes = [
        {"type": "Polygon", "coordinates": [RING]},
        {"type": "MultiPolygon", "coordinates": [[RING]]},
        None,
    ]
    text = collection(*(feature(str(at), shape) for at, shape in enumerate(shapes)))
    warnings = load({"a.json": text}).warnings
    assert lines_under(warnings, ROUTES) == [[1], [1], []]
    assert [warning.unplaced for warning in warnings] == [[], [], ["Coast"]]
    with serving({"/alerts/active": text}) as (url, _):
        assert load_alerts(f"{url}/alerts/active", tmp_path).warnings == warnings


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({}, ["n", "o"]),
        ({"ends": None}, ["n"]),
        ({"ends": PAST, "expires": FUTURE}, ["n"]),
        ({"messageType": "Update", "references": [{"sender": "nws", "identifier": "n"}]}, ["o"]),
        ({"parameters": {"expiredReferences": [f"nws,x,{PAST} nws,n,{PAST}"]}}, ["o"]),
        ({"response": "AllClear", "parameters": {"expiredReferences": [f"nws,n,{PAST}"]}}, []),
    ],
)
def test_an_nws_event_lasts_until_its_own_end_or_its_next_message(load, later, expected):
    assert standing(load({"a.json": collection(feature("n"), feature("o", **later))})) == expected


def test_the_same_end_holds_in_nws_cap(load):
    [warning] = load(
        {"a.cap": alert(body=info(expires=PAST, extra=parameter("eventEndingTime", FUTURE)))}
    ).warnings
    assert warning.ends == datetime(2099, 1, 1, tzinfo=UTC)


def test_alerts_that_are_not_about_weather_are_kept_apart(load):
    events = {
        "Child Abduction Emergency": "Rescue",
        "Earthquake": "Geo",
        "STARKE HITZE": "Health",
        "Fog": "Met",
    }
    body = "".join(
        info(event, extra=f"<category>{category}</category>") for event, category in events.items()
    )
    alerts = load({"a.cap": alert(body=body)})
    assert [each.event for each in alerts.warnings] == ["STARKE HITZE", "Fog"]
    assert [each.event for each in alerts.not_weather] == ["Child Abduction Emergency", "Earthquake"]
