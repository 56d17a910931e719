"""Reads and stores schedules and their firings.

A firing is one time that a schedule was due, or was run by hand. A firing, its run and that run's thread have one id.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, delete, func, or_, select, update

from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS
from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, id_at
from glassdesk.store import threads
from glassdesk.store.db.transactions import reading
from glassdesk.store.sources import HAS_ANSWERED
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow, ThreadRow

MAX_PER_USER = 100
FIRINGS_KEPT = 50
QUIET = "quiet"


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


def remove(session: Session, user_id: str, schedule_id: str) -> list[str]:
    """Deletes a schedule, and returns the ids of its open firings. No chat is left that only its history leads to."""
    row = get_owned(session, user_id, schedule_id)
    open_ids = list_open_firing_ids(session, schedule_id=schedule_id)
    _delete_quiet_threads(session, col(FiringRow.schedule_id) == schedule_id)
    session.exec(update(ThreadRow).where(col(ThreadRow.id).in_(open_ids)).values(is_listed=True))
    session.delete(row)
    return open_ids


def list_due_times(session: Session) -> list[tuple[str, datetime]]:
    """Lists the id of each schedule that is not paused, with its next time."""
    rows = session.exec(select(ScheduleRow.id, ScheduleRow.due_at))
    return [(schedule_id, due) for schedule_id, due in rows if due]


def claim(
    session: Session, schedule_id: str, due: datetime, next_due: datetime | None, last_missed: datetime | None = None
) -> None:
    """Adds the firing for `due` and moves the schedule on. A compare-and-set on the time makes each fire once.

    If later times have passed too, the firing stands for the last of them.
    """
    still_due = update(ScheduleRow).where(col(ScheduleRow.id) == schedule_id, col(ScheduleRow.due_at) == due)
    firing = FiringRow(id=_firing_id_for(schedule_id, due), schedule_id=schedule_id, due_at=last_missed or due)
    has_claimed = session.exec(still_due.values(due_at=next_due, has_run_once=next_due is None)).rowcount
    if has_claimed and not session.get(FiringRow, firing.id):
        add_firing(session, firing)


def add_firing(session: Session, firing: FiringRow) -> None:
    """Adds a firing, and deletes those of its schedule that are over and are not among the latest."""
    session.add(firing)
    is_own = col(FiringRow.schedule_id) == firing.schedule_id
    latest = select(FiringRow.id).where(is_own).order_by(col(FiringRow.at).desc()).limit(FIRINGS_KEPT)
    is_old = and_(is_own, col(FiringRow.is_over), col(FiringRow.id).not_in(latest))
    _delete_quiet_threads(session, is_old)
    session.exec(delete(FiringRow).where(is_old))


def _delete_quiet_threads(session: Session, which_firings: ColumnElement[bool]) -> None:
    """Deletes the chats of firings that had nothing to report. One in which its user has written since is kept."""
    quiet = select(FiringRow.id).where(which_firings, FiringRow.outcome == QUIET)
    thread_ids = session.exec(select(ThreadRow.id).where(col(ThreadRow.id).in_(quiet), ~col(ThreadRow.is_listed))).all()
    if thread_ids:
        session.exec(delete(ThreadRow).where(col(ThreadRow.id).in_(thread_ids)))


def note_start(session: Session, firing_id: str, title: str, is_listed: bool) -> bool:
    """Notes that a firing's run has begun, and names its chat. Returns False if the schedule has been deleted."""
    firing = session.get(FiringRow, firing_id, with_for_update=True)
    if firing is None:
        return False
    firing.has_begun = True
    thread = session.get(ThreadRow, firing_id)
    if thread:
        thread.title = threads.as_title(title)
        # Another replica may have seen the run wait or end already.
        has_waited = session.exec(select(ApprovalRow.id).join(StepRow).where(StepRow.run_id == firing_id)).first()
        thread.is_listed = is_listed or bool(has_waited) or (firing.is_over and firing.outcome != QUIET)
    return True


def note_end(session: Session, firing_id: str, outcome: str | None, error: str | None) -> None:
    change_firing(session, firing_id, is_over=True, outcome=outcome, error=error)
    if outcome != QUIET:
        show_thread(session, firing_id)


def show_thread(session: Session, thread_id: str) -> None:
    session.exec(update(ThreadRow).where(col(ThreadRow.id) == thread_id).values(is_listed=True))


def mark_files_read(session: Session, firing_id: str) -> None:
    """Notes that the firing's files, and all that were uploaded before them, are no longer new to its schedule."""
    firing = session.get(FiringRow, firing_id)
    if firing is None or not firing.files:
        return
    schedule = session.get_one(ScheduleRow, firing.schedule_id, with_for_update=True)
    read_up_to = dict(schedule.read_up_to or {})
    for file in firing.files:
        read_up_to[file["input"]] = max(file["uploaded_at"], read_up_to.get(file["input"], ""))
    schedule.read_up_to = read_up_to


@reading
def list_opened_files(session: Session, user_id: str) -> set[str]:
    """Lists the names and ids by which the user's runs have opened uploads."""
    opens = (StepRow.server == UPLOADS, StepRow.tool == OPEN_FILE, col(StepRow.status).in_(SUCCEEDED))
    found = session.exec(select(StepRow.arguments).join(RunRow).where(RunRow.user_id == user_id, *opens))
    return {str(arguments.get("file")) for arguments in found}


@reading
def list_rejections(session: Session, run_id: str) -> list[StepRow]:
    rejected = select(StepRow).join(ApprovalRow, col(ApprovalRow.step_id) == StepRow.id)
    is_rejected = col(ApprovalRow.decision).in_(("reject", "withdraw"))
    return list(session.exec(rejected.where(StepRow.run_id == run_id, is_rejected)))


@reading
def list_used_servers(session: Session, schedule_id: str) -> set[str]:
    used = select(StepRow.server).join(FiringRow, col(FiringRow.id) == StepRow.run_id)
    return set(session.exec(used.where(FiringRow.schedule_id == schedule_id).distinct()))


@reading
def find_schedules_of_runs(session: Session, run_ids: Sequence[str]) -> dict[str, str]:
    """Maps each of these runs that a schedule began to the name of that schedule."""
    named = select(FiringRow.id, ScheduleRow.name).join(ScheduleRow).where(col(FiringRow.id).in_(run_ids))
    return dict(session.exec(named).all())


@reading
def find_approver(session: Session, step_id: str) -> str | None:
    return session.exec(select(StepRow.approved_by).where(StepRow.id == step_id)).first()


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


def list_past_firings(
    session: Session, schedule_id: str, limit: int | None
) -> list[tuple[FiringRow, RunRow | None, bool]]:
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
        found.update((read_server, read_tool) for read_server, read_tool in session.exec(before.where(HAS_ANSWERED)))
    return found
