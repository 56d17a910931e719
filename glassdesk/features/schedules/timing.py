"""Works out when a schedule is due, which is once or by a cron expression, on the clocks of one time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import list_zones
from glassdesk.store.tables.automations import ScheduleRow

MAX_YEARS_AHEAD = 10
# A single time is still accepted this long after it has passed, since a request takes time to arrive.
GRACE = timedelta(seconds=10)


@dataclass(frozen=True)
class Timing:
    cron: str  # This is empty if there is a single time.
    once_at: datetime | None
    timezone: str

    @classmethod
    def read(cls, cron: str | None, at: datetime | None, timezone: str) -> "Timing":
        """Takes either a cron expression or a single time. A time without an offset is read in the zone."""
        zone = _get_zone(timezone)
        cron = " ".join((cron or "").split())
        if bool(cron) == bool(at):
            raise Invalid(_("Give either cron, for a schedule that repeats, or at, for one time."))
        if at is None:
            return cls(cron, None, timezone)
        if abs(at.year - datetime.now(UTC).year) > MAX_YEARS_AHEAD:
            raise Invalid(_("at: give a time within the next %(n)d years.", n=MAX_YEARS_AHEAD))
        if at.tzinfo is None:
            at = at.replace(tzinfo=zone)
        return cls("", at.astimezone(UTC), timezone)

    @classmethod
    def of(cls, row: ScheduleRow) -> "Timing":
        return cls(row.cron, row.once_at, row.timezone)

    def find_first(self, moment: datetime) -> datetime:
        """Returns the time at which a schedule that begins or resumes at this moment is due."""
        if self.once_at is None:
            return next(self.list_after(moment))
        if self.once_at < moment - GRACE:
            time = f"{self.once_at.astimezone(ZoneInfo(self.timezone)):%Y-%m-%d %H:%M} ({self.timezone})"
            raise Invalid(_("at: %(time)s has passed. Give a later time.", time=time))
        return self.once_at

    def list_after(self, due: datetime) -> Iterator[datetime]:
        """Yields the times that follow one at which the schedule was due."""
        if self.once_at is None:
            yield from times_after(due, self.cron, self.timezone)

    def find_last_missed(self, due: datetime, moment: datetime) -> datetime:
        """Returns the latest of the times from `due` up to `moment`. It bisects, since there may be a million."""
        latest = due
        while self.once_at is None and next(self.list_after(latest)) <= moment:
            middle = latest + (moment - latest) / 2
            following = next(self.list_after(middle))
            if following <= moment:
                latest = following
            else:
                moment = middle
        return latest


def is_paused(row: ScheduleRow) -> bool:
    return row.due_at is None and not row.has_run_once


def times_after(moment: datetime, cron: str, timezone: str) -> Iterator[datetime]:
    """Yields each time after `moment` at which the schedule is due, in UTC.

    When the clocks go back, a repeated time counts once. When they go forward, a skipped time comes that much later.
    """
    zone = _get_zone(timezone)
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


def _get_zone(timezone: str) -> ZoneInfo:
    if timezone not in list_zones():
        raise Invalid(_("timezone: there is no zone named %(name)s. Give one such as Asia/Tokyo.", name=timezone[:60]))
    return ZoneInfo(timezone)
