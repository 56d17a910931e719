"""Works out when a schedule is due, by reading its cron expression on the clocks of one time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import list_zones


def times_after(moment: datetime, cron: str, timezone: str) -> Iterator[datetime]:
    """Yields each time after `moment` at which the schedule is due, in UTC.

    When the clocks go back, a repeated time counts once. When they go forward, a skipped time comes that much later.
    """
    if timezone not in list_zones():
        raise Invalid(_("timezone: there is no zone named %(name)s. Give one such as Asia/Tokyo.", name=timezone[:60]))
    zone = ZoneInfo(timezone)
    how_to_write = _('cron: give minute, hour, day, month and weekday, such as "0 8 * * 1".')
    has_random_or_hashed_field = any(field[0] in "rh" for field in cron.lower().split())
    if len(cron.split()) != 5 or has_random_or_hashed_field:
        raise Invalid(how_to_write)
    try:
        # The search starts a little earlier, since a skipped time may still be ahead although the clocks are past it.
        start = moment.astimezone(zone).replace(tzinfo=None) - timedelta(hours=2)
        local_times = croniter(cron, start)
        while True:
            due = local_times.get_next(datetime).replace(tzinfo=zone).astimezone(UTC)
            if due > moment:
                moment = due
                yield due
    except CroniterError:
        raise Invalid(how_to_write) from None
