"""When a schedule is due: a cron expression, read on the clocks of one time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import zones


def times_after(moment: datetime, cron: str, timezone: str) -> Iterator[datetime]:
    """A time that the clocks repeat counts once, and one that they skip comes as much later as they were set on."""
    if timezone not in zones():
        raise Invalid(_("timezone: there is no zone named %(name)s. Give one such as Asia/Tokyo.", name=timezone[:60]))
    zone, wrong = ZoneInfo(timezone), _('cron: give minute, hour, day, month and weekday, such as "0 8 * * 1".')
    if len(cron.split()) != 5 or {"r", "h"} & {field[0] for field in cron.lower().split()}:  # random, and hashed
        raise Invalid(wrong)
    try:
        # From a little earlier, since a skipped time may still be ahead although the clocks are past it.
        on_the_clock = croniter(cron, moment.astimezone(zone).replace(tzinfo=None) - timedelta(hours=2))
        while True:
            if (due := on_the_clock.get_next(datetime).replace(tzinfo=zone).astimezone(UTC)) > moment:
                yield (moment := due)
    except CroniterError:
        raise Invalid(wrong) from None
