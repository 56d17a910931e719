"""Stores and finds files: uploads, and the files that tools have returned, which are deleted with their thread."""

from typing import NamedTuple

from sqlmodel import Session, col, func, select

from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import StepFile
from glassdesk.core.tools import File, short_id
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import FileRow, UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow, TablePartRow

# This limits the files that tools have returned to one user. Uploads have a limit of their own.
MAX_RESULT_BYTES = 2_000_000_000


class _KnownFile(NamedTuple):
    id: str
    name: str
    short_id: str  # of its step. A file without a step repeats its own id here


def add(session: Session, user_id: str, step_id: str, file: File) -> StepFile:
    row = FileRow(user_id=user_id, step_id=step_id, name=file.name, media_type=file.media_type, content=file.content)
    session.add(row)
    return StepFile(id=row.id, name=row.name, media_type=row.media_type, size=len(row.content))


@reading
def room_for_results(session: Session, user_id: str) -> int:
    """Returns how many bytes the user may still store, which is below zero if they are past their quota."""
    used = select(func.sum(func.length(FileRow.content)))
    used = used.where(FileRow.user_id == user_id, col(FileRow.step_id).is_not(None))
    in_parts = select(func.sum(func.length(TablePartRow.content))).where(TablePartRow.user_id == user_id)
    return MAX_RESULT_BYTES - (session.exec(used).one() or 0) - (session.exec(in_parts).one() or 0)


@reading
def get_owned(session: Session, user_id: str, file_id: str) -> FileRow:
    row = session.get(FileRow, file_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such file."))
    return row


def fold_file_name(given: str) -> str:
    """Returns a name as files are looked up by it. A model or a user may write it in any case, or as `upload:NAME`."""
    return given.strip().removeprefix("upload:").casefold()


@reading
def find_id(session: Session, user_id: str, thread_id: str, name: str) -> str:
    """Finds a file by its id, its name or the id of its step, and returns its id.

    The thread's own files come first, the latest first, and then the user's uploads.
    """
    candidates = _list_candidates(session, user_id, thread_id, name)
    wanted = fold_file_name(name)
    for file in candidates:
        if wanted in (file.id, file.name.casefold(), file.short_id):
            return file.id
    names = list(dict.fromkeys(file.name for file in candidates))
    shown = ", ".join(names[:20]) or "-"
    raise NotFound(_("There is no file named %(name)s. There are: %(names)s", name=name[:100], names=shown))


def _list_candidates(session: Session, user_id: str, thread_id: str, name: str) -> list[_KnownFile]:
    """Lists the thread's files, the user's uploads, and any other file of theirs whose id is `name`."""
    made = select(FileRow.id, FileRow.name, FileRow.step_id).join(StepRow).join(RunRow)
    made = made.where(RunRow.thread_id == thread_id, col(RunRow.number).is_not(None), StepRow.server != UPLOADS)
    made = made.order_by(col(RunRow.number).desc(), col(StepRow.seq).desc())
    uploaded = select(UploadRow.id, UploadRow.name).where(UploadRow.user_id == user_id)
    uploaded = uploaded.order_by(col(UploadRow.created_at).desc())
    with_that_id = select(FileRow.id).filter_by(id=name, user_id=user_id)

    files = [_KnownFile(id, file_name, short_id(step_id or "")) for id, file_name, step_id in session.exec(made)]
    files += [_KnownFile(id, file_name, id) for id, file_name in session.exec(uploaded)]
    files += [_KnownFile(id, id, id) for id in session.exec(with_that_id)]
    return files


@reading
def list_uploads(session: Session, user_id: str) -> list[UploadRow]:
    """Lists the user's uploads, newest first."""
    uploads = select(UploadRow).where(UploadRow.user_id == user_id)
    return list(session.exec(uploads.order_by(col(UploadRow.created_at).desc())))
