"""A team's data sources."""

from pathlib import Path

from pydantic import BaseModel


class SourceSettings(BaseModel):
    """Where a team's data is. Unset, a source is a sample in the team's folder, or is off."""

    database: str | None = None
    grid: str | None = None
    maintenance: str | None = None
    layers: str | None = None
    alerts: str | None = None
    weather_url: str | None = None
    weather_key: str | None = None
    geocoder_url: str | None = None
    documents: str | None = None
    search_url: str | None = None
    tavily_key: str | None = None
    smtp_url: str | None = None
    mail_from: str | None = None


class Sources(SourceSettings, frozen=True):
    team: str
    folder: Path
