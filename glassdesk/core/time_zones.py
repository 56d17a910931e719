"""Lists the time zones that a user or a schedule can have, and holds the zone of whoever is reading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

# Times are shown in this zone. A program that sends a token has none of its own.
reader_zone: ContextVar[tzinfo] = ContextVar("reader_zone", default=UTC)


@cache
def list_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def choose_zone(*names: str | None) -> tzinfo:
    """Returns the first of these that names a time zone, or else UTC."""
    for name in filter(None, names):
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(name)
    return UTC


@contextmanager
def using_zone(zone: tzinfo) -> Iterator[None]:
    """Has times shown in this zone within the block."""
    before = reader_zone.set(zone)
    try:
        yield
    finally:
        reader_zone.reset(before)


def format_clock(moment: datetime, seconds: bool = False) -> str:
    """Writes the time of day in the reader's zone. It names the zone, since a mail or an export may be passed on."""
    local = moment.astimezone(reader_zone.get())
    clock = f"{local:%H:%M:%S}" if seconds else f"{local:%H:%M}"
    zone = f"{local:%Z}"
    if zone.startswith(("+", "-")):  # many zones have no letters of their own
        zone = f"UTC{zone}"
    return f"{clock} {zone}"


def format_end_of_day() -> str:
    """Says when the daily limits next begin anew. That is at midnight in UTC, for every reader."""
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    return format_clock(datetime.combine(tomorrow, time.min, UTC))
