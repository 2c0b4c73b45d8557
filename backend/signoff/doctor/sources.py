"""A check for each data source. It says what it found, or raises."""

import asyncio
from collections.abc import Callable

from signoff import grid
from signoff.database import Limits, open_database
from signoff.documents import catalog
from signoff.documents.library import library_for
from signoff.documents.web import search_web
from signoff.errors import Problem
from signoff.mail import smtp
from signoff.sources import Sources
from signoff.weather.alerts import load_alerts
from signoff.weather.open_meteo import OpenMeteo


def _named(source: str | None) -> str:
    return source or "the sample"


def _database(sources: Sources) -> str:
    schema = open_database(sources.database, sources.folder, Limits()).schema()
    return f"{_named(sources.database)}: {len(schema.tables):,} tables"


def _grid(sources: Sources) -> str:
    network = grid.load_network(sources.grid, cache=sources.folder)
    return (
        f"{_named(sources.grid)}: {len(grid.power_flow(network).buses):,} buses, and its power flow converges"
    )


def _maintenance(sources: Sources) -> str:
    if not sources.maintenance:
        return "not set"
    history = grid.maintenance_history(
        grid.load_network(sources.grid, cache=sources.folder), sources.maintenance
    )
    return (
        f"{sources.maintenance}: {len(history.records):,} records, {len(history.unmatched):,} unknown devices"
    )


def _layers(sources: Sources) -> str:
    layers = [file.read() for file in grid.layer_files(sources.layers)]
    return f"{sources.layers}: {len(layers):,} layers" if sources.layers else "not set"


def _alerts(sources: Sources) -> str:
    alerts = load_alerts(sources.alerts, sources.folder)
    if alerts.unread:
        raise Problem(f"{len(alerts.unread):,} documents could not be read. {alerts.unread[0]}")
    # A feed's URL may hold a key.
    return f"warnings in force{' in the sample' if alerts.sample else ''}: {len(alerts.warnings):,}"


def _weather(sources: Sources) -> str:
    if not sources.weather_url:
        return "not set, so no forecast is fetched"
    [hours] = OpenMeteo(sources.weather_url, sources.weather_key).hourly([(0.0, 51.5)], days=1)
    return f"gave a forecast of {len(hours)} hours"


def _documents(sources: Sources) -> str:
    library = library_for(sources.folder, sources.documents)
    return f"{_named(sources.documents)}: {len(catalog.scan(library.root, library.cache).files):,} files"


def _search(sources: Sources) -> str:
    if not (sources.search_url or sources.tavily_key):
        return "not set, so the web is not searched"
    asyncio.run(search_web("power transformer", 1, sources.search_url, sources.tavily_key))
    return "the search engine answered"


def _mail(sources: Sources) -> str:
    if not sources.smtp_url:
        return "not set, so approved mail is saved to the outbox folder"
    relay = smtp.Relay.from_url(sources.smtp_url)
    smtp.check(relay)
    return f"{relay.label} let us in"


# The setting, its check, and what it should name.
CHECKS: list[tuple[str, Callable[[Sources], str], str]] = [
    ("database", _database, "a SQLite file that exists, or postgresql://USER:PASSWORD@HOST/DATABASE"),
    ("grid", _grid, "a network file (see docs/grid.md)"),
    ("maintenance", _maintenance, "a CSV or Excel file with a column of devices"),
    ("layers", _layers, "a GeoJSON file, or a folder of them"),
    ("alerts", _alerts, "a CAP file, a folder of them, or a feed's URL"),
    ("weather_url", _weather, "an Open-Meteo server, such as https://api.open-meteo.com"),
    ("documents", _documents, "a folder that you may read"),
    ("search_url", _search, "a SearXNG server that allows the json format; for Tavily, check the key"),
    ("smtp_url", _mail, "a mail server, as smtp://HOST:PORT or smtps://USER:PASSWORD@HOST"),
]
