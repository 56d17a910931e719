"""Reads and stores routines. Their owner changes them, and the group that they are shared with may run them."""

import re
from typing import Any

from sqlmodel import Session, col, func, or_, select

from glassdesk.core.errors import Conflict, Forbidden, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.routines.plan import Routine, RoutinePlan
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.automations import RoutineRow
from glassdesk.store.tables.files import UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow, UserRow

MAX_PER_USER = 200


@reading
def list_visible(session: Session, user: User, *conditions: Any) -> list[Routine]:
    """Lists the user's own routines, and then those that are shared with their groups."""
    is_own = col(RoutineRow.user_id) == user.id
    is_shared = col(RoutineRow.group).in_([group.casefold() for group in user.groups])
    rows = select(RoutineRow, UserRow.name).join(UserRow).where(or_(is_own, is_shared), *conditions)
    return [
        Routine(row.id, row.name, owner, row.group, _open_plan(session, row))
        for row, owner in session.exec(rows.order_by(is_own.desc(), col(RoutineRow.name)))
    ]


def get_visible(session: Session, user: User, name_or_id: str) -> Routine:
    """Returns a routine that the user may run. Their own is preferred to a shared one of the same name."""
    is_meant = or_(func.lower(RoutineRow.name) == name_or_id.lower(), col(RoutineRow.id) == name_or_id)
    found = list_visible(session, user, is_meant)
    if not found and re.fullmatch("[0-9a-f]{32}", name_or_id):
        raise NotFound(_("This routine has been deleted, or is no longer shared with you."))
    if not found:
        name = name_or_id[:100]
        raise NotFound(_("There is no routine named %(name)s, or it is no longer shared with you.", name=name))
    if len(found) > 1 and found[0].owner != user.name:
        choices = ", ".join(f"{routine.id} ({routine.owner})" for routine in found)
        raise Conflict(_("Several routines have this name, so give an id: %(choices)s", choices=choices))
    return found[0]


def get_owned(session: Session, user: User, name_or_id: str) -> Routine:
    routine = get_visible(session, user, name_or_id)
    if routine.owner != user.name:
        raise Forbidden(_("Only %(name)s can change this routine.", name=routine.owner))
    return routine


def put(session: Session, user: User, routine: Routine) -> Routine:
    lock(session, user.id)
    others = select(RoutineRow.name).where(RoutineRow.user_id == user.id, RoutineRow.id != routine.id)
    other_names = [name.lower() for name in session.exec(others)]
    if routine.name.lower() in other_names:
        raise Conflict(_("You have a routine named %(name)s already: choose another name.", name=routine.name))
    if len(other_names) >= MAX_PER_USER:
        raise TooLarge(_("You have %(n)d routines: delete one first.", n=MAX_PER_USER))
    sealed = _seal_plan(session, routine.plan)
    session.merge(
        RoutineRow(id=routine.id, user_id=user.id, name=routine.name, group=routine.group, sealed_recipe=sealed)
    )
    return routine


@reading
def list_runs_with_last_call(session: Session, routine: Routine) -> list[tuple[str, str]]:
    """Lists the owner's chat runs that made the routine's last call, oldest first, each as a user id and a run id."""
    last = routine.plan.steps[-1]
    owner = select(RoutineRow.user_id).where(RoutineRow.id == routine.id).scalar_subquery()
    calls = select(RunRow.user_id, RunRow.id, StepRow.arguments).join(StepRow).order_by(col(RunRow.created_at))
    calls = calls.where(RunRow.user_id == owner, col(RunRow.sealed_recipe).is_(None))
    calls = calls.where(StepRow.server == last.server, StepRow.tool == last.tool)
    return [(user_id, run_id) for user_id, run_id, arguments in session.exec(calls) if arguments == last.arguments]


@reading
def list_owners_uploads(session: Session, routine_id: str) -> list[UploadRow]:
    row = session.get(RoutineRow, routine_id)
    return list_uploads(session, row.user_id) if row else []


def store_migrated(session: Session, routine_id: str, plan: RoutinePlan) -> RoutinePlan:
    """Stores a migrated plan and returns it, unless another request has done so first. Then it returns that one's."""
    row = session.get(RoutineRow, routine_id, with_for_update=True)
    if row is None:
        return plan
    stored = _open_plan(session, row)
    if stored.version == plan.version:
        return stored
    row.sealed_recipe = _seal_plan(session, plan)
    return plan


def remove(session: Session, user: User, name_or_id: str) -> None:
    routine = get_owned(session, user, name_or_id)
    session.delete(session.get_one(RoutineRow, routine.id))


def _open_plan(session: Session, row: RoutineRow) -> RoutinePlan:
    return RoutinePlan(**session.info["vault"].open(row.sealed_recipe))


def _seal_plan(session: Session, plan: RoutinePlan) -> str:
    sealed: str = session.info["vault"].seal(plan.model_dump(mode="json"))
    return sealed
