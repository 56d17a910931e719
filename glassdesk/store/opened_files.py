"""Finds the uploads that a chat has opened. A chat opens each file that is attached to a message."""

from sqlmodel import Session, col, select

from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS
from glassdesk.core.steps import SUCCEEDED
from glassdesk.store.db.transactions import reading
from glassdesk.store.files import fold_file_name, list_uploads
from glassdesk.store.tables.files import UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow


@reading
def list_latest(session: Session, user_id: str, thread_id: str) -> list[UploadRow]:
    """Returns the uploads of the last turn that opened any."""
    in_thread = (RunRow.user_id == user_id, RunRow.thread_id == thread_id, col(RunRow.number).is_not(None))
    opens = (StepRow.server == UPLOADS, StepRow.tool == OPEN_FILE, col(StepRow.parent_id).is_(None))
    query = select(StepRow).join(RunRow).where(*in_thread, *opens, col(StepRow.status).in_(SUCCEEDED))
    steps = session.exec(query.order_by(col(RunRow.number), col(StepRow.seq))).all()
    if not steps:
        return []
    uploads = list_uploads(session, user_id)
    last_run_id = steps[-1].run_id
    found = [find(uploads, step.arguments["file"]) for step in steps if step.run_id == last_run_id]
    by_id = {upload.id: upload for upload in found if upload}
    return list(by_id.values())


def find(among: list[UploadRow], name: str) -> UploadRow | None:
    """Finds an upload as tools do: by its name in any case, or by its id."""
    wanted = fold_file_name(name)
    return next((upload for upload in among if wanted in (upload.id, upload.name.casefold())), None)


def find_with_table(among: list[UploadRow], name: str) -> UploadRow | None:
    return next((upload for upload in among if any(table["name"] == name for table in upload.tables)), None)
