"""Lists the time zones that a user or a schedule can have."""

from functools import cache
from zoneinfo import available_timezones


@cache
def list_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})
