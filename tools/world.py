"""An MCP server for the weather, from Open-Meteo, and the time of day."""

import asyncio
import os
import re
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import httpx
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field
from serving import READS, refusal, result, serve

server = FastMCP("world", log_level="WARNING")

_GIVEN_URL = os.environ.get("GLASSDESK_WEATHER_URL")
WEATHER_URL = _GIVEN_URL or "https://api.open-meteo.com"
GEOCODING_URL = os.environ.get("GLASSDESK_GEOCODING_URL") or _GIVEN_URL or "https://geocoding-api.open-meteo.com"
# Open-Meteo's licence asks for a link beside its data.
CREDIT = "Weather data by Open-Meteo.com, https://open-meteo.com/"

# WMO weather codes, as Open-Meteo uses them.
_CONDITIONS = {
    (0,): "clear sky",
    (1,): "mainly clear",
    (2,): "partly cloudy",
    (3,): "overcast",
    (45, 48): "fog",
    (51, 53, 55): "drizzle",
    (56, 57, 66, 67): "freezing rain",
    (61, 63): "rain",
    (65,): "heavy rain",
    (71, 73, 77, 85): "snow",
    (75, 86): "heavy snow",
    (80, 81, 82): "rain showers",
    (95,): "thunderstorm",
    (96, 99): "thunderstorm with hail",
}


# The place's name goes to an outside service, so this does not claim a closed world. What comes back is figures
# and the name of a place, and no stranger's words.
@server.tool(annotations=ToolAnnotations(readOnlyHint=True), meta={"glassdesk/untrusted": False})
async def get_weather(
    place: Annotated[str, Field(description="A city or town, in any language", max_length=200)],
) -> CallToolResult:
    """Get the weather now and a three-day forecast for a place. Use for any question on weather.
    Not for past weather, nor for the time."""
    try:
        async with httpx.AsyncClient(timeout=15) as client:
            found = await _locate(client, place)
            if found is None:
                return refusal("PLACE_NOT_FOUND", f"No place is called {place}. Try its English name.")
            weather = await _forecast(client, found)
    except httpx.HTTPError as error:
        cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else "no connection"
        return refusal("WEATHER_UNAVAILABLE", f"The weather service did not answer ({cause}). Try again later.")
    name = ", ".join(dict.fromkeys(found[part] for part in ("name", "admin1", "country") if found.get(part)))
    return result({"place": name, **weather, "source": CREDIT})


@server.tool(annotations=READS)
def get_time(
    timezone: Annotated[str, Field(description="An IANA name, such as Europe/Paris")],
) -> CallToolResult:
    """Get the date and time now in a time zone. Use when asked what time it is somewhere. Not for weather."""
    wanted = timezone.strip().replace(" ", "_").lower()
    zones = [zone for zone in available_timezones() if wanted in (zone.lower(), zone.lower().rpartition("/")[2])]
    if not zones:
        return refusal("UNKNOWN_TIMEZONE", f"{timezone} is not a time zone. Use a name such as Europe/Paris.")
    now = datetime.now(ZoneInfo(min(zones, key=len)))
    return result({"timezone": str(now.tzinfo), "time": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}"})


async def _locate(client: httpx.AsyncClient, place: str) -> dict[str, Any] | None:
    name, _, region = (part.strip() for part in re.sub("[，、]", ",", place).partition(","))
    searches = await asyncio.gather(
        *(
            _get(client, f"{GEOCODING_URL.rstrip('/')}/v1/search", name=spelling, language=language, count=10)
            for spelling, language in _spellings(name)
        )
    )
    places = [found for search in searches for found in search.get("results", [])]

    def rank(found: dict[str, Any]) -> tuple[bool, bool, int]:
        regions = [str(found.get(part)).lower() for part in ("country", "country_code", "admin1")]
        is_named = found["name"].lower() in [spelling.lower() for spelling, _ in _spellings(name)]
        return region.lower() in regions, is_named or found is places[0], found.get("population", 0)

    return max(places, key=rank, default=None)


def _spellings(name: str) -> list[tuple[str, str]]:
    """Returns each spelling of a name to search for, with its language.

    The service matches names in the given language only, and two characters only exactly.
    So 北京 finds two villages, and the capital needs its full name, 北京市."""
    if re.search("[\u3040-\u30ff]", name):
        return [(name, "ja"), (f"{name}市", "ja")]
    if re.search("[\u4e00-\u9fff]", name):
        return [(name, "zh"), (f"{name}市", "zh"), (name, "ja"), (f"{name}市", "ja"), (f"{name}都", "ja")]
    return [(name, "en")]


async def _forecast(client: httpx.AsyncClient, place: dict[str, Any]) -> dict[str, Any]:
    weather = await _get(
        client,
        f"{WEATHER_URL.rstrip('/')}/v1/forecast",
        latitude=place["latitude"],
        longitude=place["longitude"],
        current="temperature_2m,weather_code,relative_humidity_2m,wind_speed_10m",
        daily="weather_code,temperature_2m_min,temperature_2m_max",
        timezone="auto",
        forecast_days=3,
    )
    now, daily = weather["current"], weather["daily"]
    days = zip(
        daily["time"],
        daily["weather_code"],
        daily["temperature_2m_min"],
        daily["temperature_2m_max"],
        strict=True,
    )
    return {
        "conditions": _conditions(now["weather_code"]),
        "temperature_c": now["temperature_2m"],
        "humidity_percent": now["relative_humidity_2m"],
        "wind_kmh": now["wind_speed_10m"],
        "forecast": [
            {"date": date, "conditions": _conditions(code), "low_c": low, "high_c": high}
            for date, code, low, high in days
        ],
    }


def _conditions(code: int | None) -> str:
    return next((words for codes, words in _CONDITIONS.items() if code in codes), "unknown")


async def _get(client: httpx.AsyncClient, url: str, **query: str | float) -> Any:
    return (await client.get(url, params=query)).raise_for_status().json()


if __name__ == "__main__":
    serve(server)
