"""Files: uploads, and those that tools have returned, which go when their thread does."""

from sqlmodel import Session, col, func, select

from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import StepFile
from glassdesk.core.tools import File, short_id
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import FileRow, UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow

# The files that tools have returned to one user. Uploads have a limit of their own.
MAX_RESULT_BYTES = 2_000_000_000


def add(session: Session, user_id: str, step_id: str, file: File) -> StepFile:
    row = FileRow(user_id=user_id, step_id=step_id, name=file.name, media_type=file.media_type, content=file.content)
    session.add(row)
    return StepFile(id=row.id, name=row.name, media_type=row.media_type, size=len(row.content))


@reading
def room_for_results(session: Session, user_id: str) -> int:
    """Returns how many bytes the user may still store, which is below zero if they are past their quota."""
    used = select(func.sum(func.length(FileRow.content)))
    used = used.where(FileRow.user_id == user_id, col(FileRow.step_id).is_not(None))
    return MAX_RESULT_BYTES - (session.exec(used).one() or 0)


@reading
def owned(session: Session, user_id: str, file_id: str) -> FileRow:
    row = session.get(FileRow, file_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such file."))
    return row


@reading
def id_of(session: Session, user_id: str, thread_id: str, name: str) -> str:
    """By its id, by its name, or by the id of its step. The thread's latest come before the uploads."""
    made = select(FileRow.id, FileRow.name, FileRow.step_id).join(StepRow).join(RunRow)
    made = made.where(RunRow.thread_id == thread_id, col(RunRow.number).is_not(None), StepRow.server != UPLOADS)
    made = made.order_by(col(RunRow.number).desc(), col(StepRow.seq).desc())
    uploaded = select(UploadRow.id, UploadRow.name).where(UploadRow.user_id == user_id)
    known = [(id, each, short_id(step_id or "")) for id, each, step_id in session.exec(made)]
    known += [(id, each, id) for id, each in session.exec(uploaded.order_by(col(UploadRow.created_at).desc()))]
    known += [(id, id, id) for id in session.exec(select(FileRow.id).filter_by(id=name, user_id=user_id))]
    wanted = name.strip().removeprefix("upload:").casefold()
    if found := next((id for id, each, step in known if wanted in (id, each.casefold(), step)), None):
        return found
    names = ", ".join(list(dict.fromkeys(each for _id, each, _step in known))[:20]) or "-"
    raise NotFound(_("There is no file named %(name)s. There are: %(names)s", name=name[:100], names=names))


@reading
def uploads_of(session: Session, user_id: str) -> list[UploadRow]:
    """Newest first."""
    return list(
        session.exec(select(UploadRow).where(UploadRow.user_id == user_id).order_by(col(UploadRow.created_at).desc()))
    )
