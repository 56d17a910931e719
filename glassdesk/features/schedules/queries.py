"""Schedules, and the times that they have fired. A firing, its run and that run's thread have one id."""

from datetime import datetime
from typing import Any

from sqlmodel import Session, col, delete, func, or_, select, update

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.steps import id_at
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import RunRow, StepRow

FOR_EACH_USER, FIRINGS_KEPT = 100, 50


def add(session: Session, row: ScheduleRow) -> None:
    if session.exec(select(func.count()).where(ScheduleRow.user_id == row.user_id)).one() >= FOR_EACH_USER:
        raise TooLarge(_("You have %(n)d schedules: delete one first.", n=FOR_EACH_USER))
    session.add(row)


def listing(session: Session, user_id: str) -> list[ScheduleRow]:
    return list(session.exec(select(ScheduleRow).filter_by(user_id=user_id).order_by(col(ScheduleRow.created_at))))


def owned(session: Session, user_id: str, schedule_id: str) -> ScheduleRow:
    row = session.get(ScheduleRow, schedule_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such schedule."))
    return row


def change(session: Session, /, user_id: str, schedule_id: str, **columns: Any) -> ScheduleRow:
    return owned(session, user_id, schedule_id).sqlmodel_update(columns)


def remove(session: Session, user_id: str, schedule_id: str) -> None:
    session.delete(owned(session, user_id, schedule_id))


def due_times(session: Session) -> list[tuple[str, datetime]]:
    return [(id, due) for id, due in session.exec(select(ScheduleRow.id, ScheduleRow.due_at)) if due]


def claim(session: Session, schedule_id: str, due: datetime, next_due: datetime) -> None:
    """A compare-and-set on the time, so that each fires once."""
    still_due = update(ScheduleRow).where(col(ScheduleRow.id) == schedule_id, col(ScheduleRow.due_at) == due)
    firing = FiringRow(id=id_at(schedule_id, int(due.timestamp())), schedule_id=schedule_id)
    if session.exec(still_due.values(due_at=next_due)).rowcount and not session.get(FiringRow, firing.id):
        add_firing(session, firing)


def add_firing(session: Session, firing: FiringRow) -> None:
    session.add(firing)
    own = col(FiringRow.schedule_id) == firing.schedule_id
    latest = select(FiringRow.id).where(own).order_by(col(FiringRow.at).desc()).limit(FIRINGS_KEPT)
    session.exec(delete(FiringRow).where(own, col(FiringRow.is_over), col(FiringRow.id).not_in(latest)))


def of_firing(session: Session, firing_id: str) -> tuple[ScheduleRow, FiringRow] | None:
    return session.exec(select(ScheduleRow, FiringRow).join(FiringRow).where(FiringRow.id == firing_id)).first()


def change_firing(session: Session, /, firing_id: str, **columns: Any) -> None:
    session.exec(update(FiringRow).where(col(FiringRow.id) == firing_id).values(**columns))


def open_firings(session: Session, /, **equal: str) -> list[str]:
    return list(session.exec(select(FiringRow.id).filter_by(is_over=False, **equal)))


def due_run_ids(session: Session) -> list[str]:
    """Lists the runs of all firings that are open, or that would begin at once. A firing has its run's id."""
    due = [id_at(schedule_id, int(time.timestamp())) for schedule_id, time in due_times(session) if time <= now()]
    return [*open_firings(session), *due]


def past(session: Session, schedule_id: str, limit: int) -> list[tuple[FiringRow, RunRow | None, bool]]:
    """Newest first, each with its run and whether that waits for a person."""
    waits = select(StepRow.id).where(StepRow.run_id == FiringRow.id, StepRow.status == "waiting").exists()
    firings = select(FiringRow, RunRow, waits).outerjoin(RunRow, col(RunRow.id) == FiringRow.id)
    firings = firings.where(FiringRow.schedule_id == schedule_id).order_by(col(FiringRow.at).desc())
    return list(session.exec(firings.limit(limit)))


def last_asked(session: Session, schedule_id: str) -> list[StepRow]:
    """The calls that its owner was asked to approve: the latest of each tool."""
    steps = select(StepRow).join(FiringRow, col(FiringRow.id) == StepRow.run_id)
    steps = steps.where(FiringRow.schedule_id == schedule_id).order_by(col(FiringRow.at), col(StepRow.seq))
    asked = [step for step in session.exec(steps.where(StepRow.decision == "ask")) if step.approval]
    return list({(step.server, step.tool): step for step in asked if not (step.approval or {})["approvers"]}.values())


def use_leave(session: Session, firing_id: str, step_id: str) -> bool:
    is_free = or_(col(FiringRow.leave_step_id).is_(None), col(FiringRow.leave_step_id) == step_id)
    claimed = update(FiringRow).where(col(FiringRow.id) == firing_id, is_free).values(leave_step_id=step_id)
    return bool(session.exec(claimed).rowcount)


def is_news(session: Session, firing_id: str, subject: str) -> bool:
    """True once for each subject."""
    if (firing := session.get(FiringRow, firing_id, with_for_update=True)) is None or subject in firing.announced:
        return False
    firing.announced = [*firing.announced, subject]
    return True


@reading
def failed_unseen(session: Session, user_id: str) -> list[str]:
    failed = select(ScheduleRow.name).join(FiringRow).where(ScheduleRow.user_id == user_id).distinct()
    return sorted(session.exec(failed.where(col(FiringRow.error).is_not(None), ~col(FiringRow.is_seen))))


def mark_seen(session: Session, user_id: str) -> bool:
    own = col(FiringRow.schedule_id).in_(select(ScheduleRow.id).filter_by(user_id=user_id))
    unseen = update(FiringRow).where(own, col(FiringRow.error).is_not(None), ~col(FiringRow.is_seen))
    return bool(session.exec(unseen.values(is_seen=True)).rowcount)
