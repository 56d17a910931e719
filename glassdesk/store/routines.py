"""Routines. Their owner changes them, and the group that they are shared with may run them."""

import re
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, func, or_, select

from glassdesk.core.errors import Conflict, Forbidden, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.recipes import Recipe
from glassdesk.core.users import User
from glassdesk.store.automation_tables import RoutineRow
from glassdesk.store.tables import UserRow
from glassdesk.store.transactions import lock, reading

FOR_EACH_USER = 200


@dataclass(frozen=True)
class Routine:
    id: str
    name: str
    owner: str
    group: str | None
    recipe: Recipe


@reading
def listing(session: Session, user: User, *which: Any) -> list[Routine]:
    """Their own first."""
    is_own, groups = col(RoutineRow.user_id) == user.id, [group.casefold() for group in user.groups]
    rows = select(RoutineRow, UserRow.name).join(UserRow).where(or_(is_own, col(RoutineRow.group).in_(groups)), *which)
    return [
        Routine(row.id, row.name, owner, row.group, Recipe(**session.info["vault"].open(row.sealed_recipe)))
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


def remove(session: Session, user: User, name: str) -> None:
    session.delete(session.get_one(RoutineRow, owned(session, user, name).id))
