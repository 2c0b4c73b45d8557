"""A team's network in its recorded state, as a map."""

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import orjson
from fastapi import APIRouter, Header, Response

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders.positions import load_positions
from signoff.apps.grid.dispatch.page import Language
from signoff.apps.grid.network.model import State
from signoff.blocking import in_thread
from signoff.errors import Problem
from signoff.ledger import people, read
from signoff.server.routes import Caller
from signoff.sources import Sources

if TYPE_CHECKING:
    from signoff.apps.grid.network.network import Network

router = APIRouter()


@router.get("/api/network")
async def get_network(
    caller: Caller, language: Language = "en", if_none_match: Annotated[str, Header()] = ""
) -> Response:
    sources = await read(people.sources, caller.team)
    return await in_thread(_map, sources, language, if_none_match)


@lru_cache(maxsize=4)
def _drawn(network: "Network", state: str) -> tuple[dict[str, Any], bytes]:
    """The collection's other keys, and its features as JSON without their brackets."""
    collection = grid.geojson(network, State.model_validate_json(state))
    return collection, orjson.dumps(collection.pop("features"))[1:-1]


def _map(sources: Sources, language: Language, known_tags: str) -> Response:
    from signoff.apps.grid.weather.alerts import load_alerts
    from signoff.apps.grid.weather.exposure import area_features

    now = load_positions(sources)
    state = now.state.model_dump_json()
    collection, features = _drawn(now.network, state)
    areas, notices = [], []
    if now.network.geographic and (sources.alerts or now.network.sample):
        try:
            alerts = load_alerts(sources.alerts, sources.folder, language=language)
        except Problem as problem:
            notices = [problem.message]
        else:
            areas = area_features(alerts.warnings, collection["bbox"], sample=alerts.sample)
            unplaced = "无法在地图上定位" if language == "zh" else "cannot be placed on the map"
            notices = alerts.unread + [
                f"{each.event} ({', '.join(each.unplaced)}): {unplaced}"
                for each in alerts.warnings
                if each.unplaced
            ]
    notices += [each.say(language) for each in now.network.notes]
    about = {"name": now.network.name, "revision": now.revision, "notices": notices[:20]}
    tag = hashlib.sha256(orjson.dumps([now.network.digest, state, about, areas])).hexdigest()[:32]
    headers = {"etag": f'W/"{tag}"', "cache-control": "private, no-cache"}
    if tag in known_tags:
        return Response(status_code=304, headers=headers)
    drawn = [orjson.Fragment(features)] if features else []
    body = orjson.dumps(collection | about | {"features": drawn + areas})
    return Response(body, media_type="application/json", headers=headers)
