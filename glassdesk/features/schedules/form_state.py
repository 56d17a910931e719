"""Reads the state that a schedule's forms were drawn from, so that a stale form can be refused."""

from sqlmodel import Session

from glassdesk.features.schedules import queries
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.web.staleness import SubmittedForm


def state_of(row: ScheduleRow) -> object:
    """Returns what the page's forms change. The next time is left out, since each firing moves it."""
    return [
        row.due_at is None,
        row.sealed_leave,
        row.name,
        row.cron,
        str(row.once_at),
        row.timezone,
        row.sealed_work,
        row.sealed_options,
    ]


def read_schedule_state(session: Session, sent: SubmittedForm) -> object:
    return state_of(queries.get_owned(session, sent.user.id, sent["schedule_id"]))
