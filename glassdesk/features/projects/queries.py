"""Stores projects, and where each thread stands. Each query takes the owner, so that none can reach another's."""

from typing import Any

from sqlmodel import Session, col, func, select

from glassdesk.core.errors import Conflict, Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.knowledge.queries import collections
from glassdesk.store import projects, threads
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.projects import ProjectRow
from glassdesk.store.tables.runs import ThreadRow

MAX_PROJECTS = 200
MAX_PINNED = 100


@reading
def list_owned(session: Session, user_id: str) -> list[ProjectRow]:
    owned = select(ProjectRow).where(ProjectRow.user_id == user_id)
    return list(session.exec(owned.order_by(func.lower(ProjectRow.name))))


def add(session: Session, user_id: str, fields: dict[str, Any], thread_id: str | None) -> ProjectRow:
    """Adds a project, and moves the given thread into it."""
    lock(session, user_id)
    count = session.exec(select(func.count()).where(ProjectRow.user_id == user_id)).one()
    if count >= MAX_PROJECTS:
        raise TooLarge(_("You have %(n)d projects, which is the most: delete one first.", n=MAX_PROJECTS))
    project = ProjectRow(user_id=user_id, name="")
    _check_fields(session, project, fields)
    session.add(project.sqlmodel_update(fields))
    if thread_id:
        session.flush()
        threads.get_owned(session, user_id, thread_id).project_id = project.id
    return project


def change(session: Session, user_id: str, project_id: str, fields: dict[str, Any]) -> ProjectRow:
    lock(session, user_id)
    project = projects.get_owned(session, user_id, project_id)
    _check_fields(session, project, fields)
    return project.sqlmodel_update(fields)


def remove(session: Session, user_id: str, project_id: str) -> None:
    """Deletes a project. Its threads stay, since their foreign key is only emptied."""
    lock(session, user_id)
    session.delete(projects.get_owned(session, user_id, project_id))


def change_thread(session: Session, user_id: str, thread_id: str, fields: dict[str, Any]) -> ThreadRow:
    """Sets a thread's `is_pinned`, its `project_id`, or both."""
    lock(session, user_id)
    thread = threads.get_owned(session, user_id, thread_id)
    if fields.get("project_id") is not None:
        projects.get_owned(session, user_id, fields["project_id"])
    if fields.get("is_pinned") and not thread.is_pinned:
        count = session.exec(select(func.count()).where(ThreadRow.user_id == user_id, col(ThreadRow.is_pinned))).one()
        if count >= MAX_PINNED:
            raise TooLarge(_("You have pinned %(n)d chats, which is the most: unpin one first.", n=MAX_PINNED))
    return thread.sqlmodel_update(fields | {"is_listed": True})


@reading
def list_threads(session: Session, user_id: str, equal: dict[str, Any], limit: int, offset: int) -> list[ThreadRow]:
    """Lists the user's threads whose columns have these values, the latest first."""
    found = select(ThreadRow).filter_by(user_id=user_id, is_listed=True, **equal)
    return list(session.exec(found.order_by(col(ThreadRow.updated_at).desc()).limit(limit).offset(offset)))


@reading
def count_threads(session: Session, user_id: str) -> dict[str | None, int]:
    """Counts the user's threads, by the id of their project."""
    counts = select(ThreadRow.project_id, func.count()).where(ThreadRow.user_id == user_id)
    return dict(session.exec(counts.group_by(col(ThreadRow.project_id))).all())


def _check_fields(session: Session, project: ProjectRow, fields: dict[str, Any]) -> None:
    name = fields.get("name", project.name)
    others = select(ProjectRow.name).where(ProjectRow.user_id == project.user_id, ProjectRow.id != project.id)
    if name.casefold() in map(str.casefold, session.exec(others)):
        raise Conflict(_("There is a project named %(name)s already: choose another name.", name=name))
    searchable = {collection.id for collection in collections.list_searchable(session, project.user_id)}
    # One that was withdrawn after it had been chosen may stay. It is not searched.
    if set(fields.get("collections", ())) - searchable - set(project.collections):
        raise Invalid(_("One of these collections does not exist, or is not shared with you."))
