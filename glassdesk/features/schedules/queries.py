"""Reads and stores schedules and their firings.

A firing is one time that a schedule was due, or was run by hand. A firing, its run and that run's thread have one id.
"""

from datetime import datetime
from typing import Any

from sqlmodel import Session, col, delete, func, or_, select, update

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.steps import id_at
from glassdesk.store.db.transactions import reading
from glassdesk.store.sources import HAS_ANSWERED
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import RunRow, StepRow

MAX_PER_USER = 100
FIRINGS_KEPT = 50


def add(session: Session, row: ScheduleRow) -> None:
    count = session.exec(select(func.count()).where(ScheduleRow.user_id == row.user_id)).one()
    if count >= MAX_PER_USER:
        raise TooLarge(_("You have %(n)d schedules: delete one first.", n=MAX_PER_USER))
    session.add(row)


def list_owned(session: Session, user_id: str) -> list[ScheduleRow]:
    return list(session.exec(select(ScheduleRow).filter_by(user_id=user_id).order_by(col(ScheduleRow.created_at))))


def find(session: Session, schedule_id: str) -> ScheduleRow | None:
    return session.get(ScheduleRow, schedule_id)


def get_owned(session: Session, user_id: str, schedule_id: str) -> ScheduleRow:
    row = find(session, schedule_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such schedule."))
    return row


def change(session: Session, /, user_id: str, schedule_id: str, **columns: Any) -> ScheduleRow:
    return get_owned(session, user_id, schedule_id).sqlmodel_update(columns)


def remove(session: Session, user_id: str, schedule_id: str) -> None:
    session.delete(get_owned(session, user_id, schedule_id))


def list_due_times(session: Session) -> list[tuple[str, datetime]]:
    """Lists the id of each schedule that is not paused, with its next time."""
    rows = session.exec(select(ScheduleRow.id, ScheduleRow.due_at))
    return [(schedule_id, due) for schedule_id, due in rows if due]


def claim(session: Session, schedule_id: str, due: datetime, next_due: datetime) -> None:
    """Adds the firing for `due` and moves the schedule on. A compare-and-set on the time makes each fire once."""
    still_due = update(ScheduleRow).where(col(ScheduleRow.id) == schedule_id, col(ScheduleRow.due_at) == due)
    firing = FiringRow(id=_firing_id_for(schedule_id, due), schedule_id=schedule_id)
    has_claimed = session.exec(still_due.values(due_at=next_due)).rowcount
    if has_claimed and not session.get(FiringRow, firing.id):
        add_firing(session, firing)


def add_firing(session: Session, firing: FiringRow) -> None:
    """Adds a firing, and deletes those of its schedule that are over and are not among the latest."""
    session.add(firing)
    is_own = col(FiringRow.schedule_id) == firing.schedule_id
    latest = select(FiringRow.id).where(is_own).order_by(col(FiringRow.at).desc()).limit(FIRINGS_KEPT)
    session.exec(delete(FiringRow).where(is_own, col(FiringRow.is_over), col(FiringRow.id).not_in(latest)))


def find_with_firing(session: Session, firing_id: str) -> tuple[ScheduleRow, FiringRow] | None:
    return session.exec(select(ScheduleRow, FiringRow).join(FiringRow).where(FiringRow.id == firing_id)).first()


def find_run(session: Session, firing_id: str) -> RunRow | None:
    return session.get(RunRow, firing_id)


def change_firing(session: Session, /, firing_id: str, **columns: Any) -> None:
    session.exec(update(FiringRow).where(col(FiringRow.id) == firing_id).values(**columns))


def list_open_firing_ids(session: Session, /, **equal: str) -> list[str]:
    return list(session.exec(select(FiringRow.id).filter_by(is_over=False, **equal)))


def list_due_run_ids(session: Session) -> list[str]:
    """Lists the runs of all firings that are open, or that would begin at once."""
    due = [_firing_id_for(schedule_id, time) for schedule_id, time in list_due_times(session) if time <= now()]
    return [*list_open_firing_ids(session), *due]


def list_past_firings(session: Session, schedule_id: str, limit: int) -> list[tuple[FiringRow, RunRow | None, bool]]:
    """Lists the firings, newest first, each with its run and whether that waits for a person."""
    is_waiting = select(StepRow.id).where(StepRow.run_id == FiringRow.id, StepRow.status == "waiting").exists()
    firings = select(FiringRow, RunRow, is_waiting).outerjoin(RunRow, col(RunRow.id) == FiringRow.id)
    firings = firings.where(FiringRow.schedule_id == schedule_id).order_by(col(FiringRow.at).desc())
    return list(session.exec(firings.limit(limit)))


def list_asked_calls(session: Session, schedule_id: str) -> list[StepRow]:
    """Lists the latest call of each tool that the schedule's owner, and no second approver, was asked to approve."""
    steps = select(StepRow).join(FiringRow, col(FiringRow.id) == StepRow.run_id)
    steps = steps.where(FiringRow.schedule_id == schedule_id).order_by(col(FiringRow.at), col(StepRow.seq))
    latest = {}
    for step in session.exec(steps.where(StepRow.decision == "ask")):
        if step.approval and not step.approval["approvers"]:
            latest[step.server, step.tool] = step
    return list(latest.values())


def use_standing_approval(session: Session, firing_id: str, step_id: str) -> bool:
    """Claims the standing approval for this step. Returns False if another step of the firing has used it."""
    is_free = or_(col(FiringRow.leave_step_id).is_(None), col(FiringRow.leave_step_id) == step_id)
    claimed = update(FiringRow).where(col(FiringRow.id) == firing_id, is_free).values(leave_step_id=step_id)
    return bool(session.exec(claimed).rowcount)


def claim_announcement(session: Session, firing_id: str, subject: str) -> bool:
    """Notes that people are told of this subject. Returns True only the first time for each firing and subject."""
    firing = session.get(FiringRow, firing_id, with_for_update=True)
    if firing is None or subject in firing.announced:
        return False
    firing.announced = [*firing.announced, subject]
    return True


@reading
def list_names_with_unseen_failures(session: Session, user_id: str) -> list[str]:
    """Lists the names of the user's schedules that have a failure which the user has not seen."""
    failed = select(ScheduleRow.name).join(FiringRow).where(ScheduleRow.user_id == user_id).distinct()
    return sorted(session.exec(failed.where(col(FiringRow.error).is_not(None), ~col(FiringRow.is_seen))))


def mark_failures_seen(session: Session, user_id: str) -> bool:
    """Marks the failures of the user's schedules as seen. Returns whether any of them was unseen."""
    is_own = col(FiringRow.schedule_id).in_(select(ScheduleRow.id).filter_by(user_id=user_id))
    unseen = update(FiringRow).where(is_own, col(FiringRow.error).is_not(None), ~col(FiringRow.is_seen))
    return bool(session.exec(unseen.values(is_seen=True)).rowcount)


def _firing_id_for(schedule_id: str, due: datetime) -> str:
    return id_at(schedule_id, int(due.timestamp()))


@reading
def list_approved_reads(session: Session, schedule_id: str, server: str, tool: str) -> set[tuple[str, str]]:
    """Lists the tools that had answered in a schedule's runs when a person approved a call of the given one."""
    approved = select(StepRow).join(FiringRow, col(FiringRow.id) == StepRow.run_id)
    approved = approved.where(FiringRow.schedule_id == schedule_id, StepRow.server == server, StepRow.tool == tool)
    found: set[tuple[str, str]] = set()
    for step in session.exec(approved.where(col(StepRow.approved_by).is_not(None))).all():
        before = select(StepRow.server, StepRow.tool).where(StepRow.run_id == step.run_id, StepRow.seq < step.seq)
        found.update((server, tool) for server, tool in session.exec(before.where(HAS_ANSWERED)))
    return found
