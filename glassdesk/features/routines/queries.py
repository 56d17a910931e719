"""Routines. Their owner changes them, and the group that they are shared with may run them."""

import re
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, func, or_, select

from glassdesk.core.errors import Conflict, Forbidden, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.automations import RoutineRow
from glassdesk.store.tables.runs import RunRow, StepRow, UserRow

FOR_EACH_USER = 200


@dataclass(frozen=True)
class Routine:
    id: str
    name: str
    owner: str
    group: str | None
    recipe: RoutinePlan


@reading
def listing(session: Session, user: User, *which: Any) -> list[Routine]:
    """Their own first."""
    is_own, groups = col(RoutineRow.user_id) == user.id, [group.casefold() for group in user.groups]
    rows = select(RoutineRow, UserRow.name).join(UserRow).where(or_(is_own, col(RoutineRow.group).in_(groups)), *which)
    return [
        Routine(row.id, row.name, owner, row.group, RoutinePlan(**session.info["vault"].open(row.sealed_recipe)))
        for row, owner in session.exec(rows.order_by(is_own.desc(), col(RoutineRow.name)))
    ]


def named(session: Session, user: User, name: str) -> Routine:
    """Or by its id."""
    found = listing(session, user, or_(func.lower(RoutineRow.name) == name.lower(), col(RoutineRow.id) == name))
    if not found and re.fullmatch("[0-9a-f]{32}", name):
        raise NotFound(_("This routine has been deleted, or is no longer shared with you."))
    if not found:
        raise NotFound(_("There is no routine named %(name)s, or it is no longer shared with you.", name=name[:100]))
    if found[1:] and found[0].owner != user.name:
        choices = ", ".join(f"{each.id} ({each.owner})" for each in found)
        raise Conflict(_("Several routines have this name, so give an id: %(choices)s", choices=choices))
    return found[0]


def owned(session: Session, user: User, name: str) -> Routine:
    if (routine := named(session, user, name)).owner != user.name:
        raise Forbidden(_("Only %(name)s can change this routine.", name=routine.owner))
    return routine


def put(session: Session, user: User, routine: Routine) -> Routine:
    lock(session, user.id)
    others = select(RoutineRow.name).where(RoutineRow.user_id == user.id, RoutineRow.id != routine.id)
    if routine.name.lower() in (names := [name.lower() for name in session.exec(others)]):
        raise Conflict(_("You have a routine named %(name)s already: choose another name.", name=routine.name))
    if len(names) >= FOR_EACH_USER:
        raise TooLarge(_("You have %(n)d routines: delete one first.", n=FOR_EACH_USER))
    sealed = session.info["vault"].seal(routine.recipe.model_dump(mode="json"))
    session.merge(
        RoutineRow(id=routine.id, user_id=user.id, name=routine.name, group=routine.group, sealed_recipe=sealed)
    )
    return routine


@reading
def runs_with_last_call(session: Session, routine: Routine) -> list[tuple[str, str]]:
    """Gives the user and the id of each of its owner's chat runs that made its last call, oldest first."""
    last = routine.recipe.steps[-1]
    owner = select(RoutineRow.user_id).where(RoutineRow.id == routine.id).scalar_subquery()
    calls = select(RunRow.user_id, RunRow.id, StepRow.arguments).join(StepRow).order_by(col(RunRow.created_at))
    calls = calls.where(RunRow.user_id == owner, col(RunRow.sealed_recipe).is_(None))
    calls = calls.where(StepRow.server == last.server, StepRow.tool == last.tool)
    return [(user_id, run_id) for user_id, run_id, arguments in session.exec(calls) if arguments == last.arguments]


def keep_basis(session: Session, routine: Routine) -> None:
    """Stores the steps' bases, and nothing else of the routine, which its owner may be changing."""
    if row := session.get(RoutineRow, routine.id, with_for_update=True):
        stored = RoutinePlan(**session.info["vault"].open(row.sealed_recipe))
        for step, accounted in zip(stored.steps, routine.recipe.steps, strict=True):
            step.basis = accounted.basis
        row.sealed_recipe = session.info["vault"].seal(stored.model_dump(mode="json"))


def remove(session: Session, user: User, name: str) -> None:
    session.delete(session.get_one(RoutineRow, owned(session, user, name).id))
