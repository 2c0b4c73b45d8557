import itertools
from datetime import date, timedelta

import pytest

from tests.apps.grid.weather.fixtures import serving

PLACES = [("Paris", "Île-de-France", "France"), ("Paris", "Texas", "United States"), ("Oslo", None, "Norway")]
PLACES += [("Bergen", None, "Norway"), ("北京", None, "中国")]
_teams = itertools.count()


def _search(query):
    places = [
        {"name": name, "admin1": region, "country": country, "latitude": at, "longitude": 0}
        for at, (name, region, country) in enumerate(PLACES)
    ]
    return {"results": [place for place in places if place["name"].lower() == query["name"].lower()]}


def _forecast(query):
    """From Monday 1 March 2027. A day's high is its number, and its low is the place's."""
    count = int(query["forecast_days"])
    return {
        "daily": {
            "time": [str(date(2027, 3, 1) + timedelta(day)) for day in range(count)],
            "weather_code": [61] * count,
            "temperature_2m_min": [-float(query["latitude"])] * count,
            "temperature_2m_max": list(range(1, count + 1)),
        }
    }


@pytest.fixture(scope="session")
def weather_url():
    with serving({"/v1/search": _search, "/v1/forecast": _forecast}) as (url, _):
        yield url


@pytest.fixture(scope="session")
def team_with():
    """A requester and an approver of a new team with these sources."""

    def make(server, **sources):
        team = f"assisted{next(_teams)}"
        people = server.user(f"{team}-asks", team=team), server.user(f"{team}-signs", "approver", team)
        server.cli("team", "set", team, *(f"{name}={value}" for name, value in sources.items()))
        return people

    return make
