"""Says what a user may read of other people's chats. Nothing is cached, so a withdrawal holds at once.

These queries are for reading and downloading only. A tool takes nothing but its own user's steps and files.
"""

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, or_, select

from glassdesk.core.apps import REPLY_TYPE
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import FileRow
from glassdesk.store.tables.runs import RunRow, StepRow, ThreadRow
from glassdesk.store.tables.shares import ShareRow


def is_for(user: User) -> ColumnElement[bool]:
    groups = [group.casefold() for group in user.groups]
    return or_(col(ShareRow.user_id) == user.id, col(ShareRow.folded_group).in_(groups))


@reading
def find(session: Session, user: User, thread_id: str) -> ShareRow | None:
    """Returns the latest of the shares that let the user read this thread."""
    shares = select(ShareRow).where(ShareRow.thread_id == thread_id, is_for(user))
    return session.exec(shares.order_by(col(ShareRow.created_at).desc())).first()


@reading
def get_readable_step(session: Session, user: User, step_id: str) -> tuple[StepRow, str]:
    """Returns a tool call that is the user's own or is shared with them, and the id of its owner."""
    steps = select(StepRow, RunRow).join(RunRow).where(StepRow.id == step_id, StepRow.kind == "tool")
    for step, run in session.exec(steps).all():
        if run.user_id == user.id or _is_step_shared(session, user, step_id, run):
            return step, run.user_id
    raise NotFound(_("There is no result with the id %(id)s.", id=step_id))


@reading
def get_readable_file(session: Session, user: User, file_id: str) -> FileRow:
    """Returns a file that is the user's own or is shared with them."""
    found = select(FileRow.user_id, FileRow.step_id, FileRow.media_type).filter_by(id=file_id)
    for owner_id, step_id, media_type in session.exec(found).all():
        is_for_app = media_type == REPLY_TYPE
        if owner_id == user.id or (not is_for_app and _is_file_shared(session, user, file_id, owner_id, step_id)):
            return session.get_one(FileRow, file_id)
    raise NotFound(_("There is no such file."))


def _is_step_shared(session: Session, user: User, step_id: str, run: RunRow) -> bool:
    share = find(session, user, run.thread_id)
    if share is None or run.id == share.open_run_id:
        return False
    return run.id in share.run_ids and step_id not in share.withheld_step_ids


def _is_file_shared(session: Session, user: User, file_id: str, owner_id: str, step_id: str | None) -> bool:
    if step_id:
        run = session.exec(select(RunRow).join(StepRow).where(StepRow.id == step_id)).one()
        return _is_step_shared(session, user, step_id, run)
    shared_uploads = select(ShareRow.upload_ids).join(ThreadRow).where(ThreadRow.user_id == owner_id, is_for(user))
    return any(file_id in upload_ids for upload_ids in session.exec(shared_uploads))
