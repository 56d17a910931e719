"""Lists the time zones that a user or a schedule can have, and holds the zone of whoever is reading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, tzinfo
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
