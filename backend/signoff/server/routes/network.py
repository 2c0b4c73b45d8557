"""A team's network in its recorded state, as a map."""

import orjson
from fastapi import APIRouter, Response

from signoff import grid
from signoff.blocking import in_thread
from signoff.errors import Problem
from signoff.graphs.dispatch.orders.positions import load_positions
from signoff.graphs.dispatch.page import Language
from signoff.ledger import people, read
from signoff.server.routes import Caller
from signoff.sources import Sources

router = APIRouter()


@router.get("/api/network")
async def get_network(caller: Caller, language: Language = "en") -> Response:
    sources = await read(people.sources, caller.team)
    return Response(await in_thread(_map, sources, language), media_type="application/json")


def _map(sources: Sources, language: Language) -> bytes:
    from signoff.weather.alerts import load_alerts
    from signoff.weather.exposure import area_features

    now = load_positions(sources)
    collection = grid.geojson(now.network, now.state)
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
    about = {"name": now.network.name, "revision": now.revision, "notices": notices[:20]}
    return orjson.dumps(collection | about | {"features": collection["features"] + areas})
