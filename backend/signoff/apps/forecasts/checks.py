"""What `signoff doctor` tries. A check says what it found, or raises."""

from signoff.apps.forecasts.open_meteo import OpenMeteo
from signoff.sources import Sources


def check_forecast(sources: Sources) -> str:
    if not sources.weather_url:
        return "not set, so no forecast is fetched"
    [hours] = OpenMeteo(sources.weather_url, sources.weather_key).hourly([(0.0, 51.5)], days=1)
    return f"gave a forecast of {len(hours)} hours"
