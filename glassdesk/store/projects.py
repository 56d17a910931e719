"""Reads the projects that the kernel needs: the one in which a thread begins, and the one that a thread is in."""

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.statements import execute
from glassdesk.store.db.transactions import glancing, reading
from glassdesk.store.tables.projects import ProjectRow
from glassdesk.store.tables.runs import ThreadRow

_IS_THREAD = col(ThreadRow.id) == bindparam("thread")
_INSTRUCTIONS = select(ProjectRow.instructions).join(ThreadRow).where(_IS_THREAD)
_COLLECTIONS = select(ProjectRow.collections).join(ThreadRow).where(_IS_THREAD)


@reading
def get_owned(session: Session, user_id: str, project_id: str) -> ProjectRow:
    project = session.get(ProjectRow, project_id)
    if project is None or project.user_id != user_id:
        raise NotFound(_("This project does not exist, or was deleted."))
    return project


@glancing
def read_instructions(session: Session, thread_id: str) -> str:
    return execute(session, _INSTRUCTIONS, thread=thread_id).scalar() or ""


@glancing
def read_collection_ids(session: Session, thread_id: str) -> list[str]:
    return execute(session, _COLLECTIONS, thread=thread_id).scalar() or []
