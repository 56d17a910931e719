"""Stores the previews of an upload's tables, and the habits that a user's corrections leave."""

from dataclasses import dataclass

from sqlmodel import Session, col, delete, select

from glassdesk.core.corrections import Habit, Preview
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Table
from glassdesk.store.db.transactions import reading
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.files import ReadingHabitRow, UploadPreviewRow, UploadRow

# A user's latest habits are kept, up to so many.
MAX_HABITS = 200


@dataclass(frozen=True)
class ShownTable:
    upload: UploadRow
    table: Table
    preview: Preview | None  # none if a release without previews read the file


@reading
def find_table(session: Session, user_id: str, name: str) -> ShownTable:
    for upload in list_uploads(session, user_id):
        for table in upload.tables:
            if table["name"] == name:
                stored = session.get(UploadPreviewRow, (upload.id, name))
                return ShownTable(upload, Table(**table), Preview(**stored.content) if stored else None)
    raise NotFound(_("None of your uploads has a table named %(name)s.", name=name[:100]))


def find_former_names(session: Session, upload: UploadRow, tables: list[Table]) -> list[str | None]:
    """Returns the name that each table had before the file was read again, by its sheet and its number there."""
    columns = select(UploadPreviewRow.sheet, UploadPreviewRow.number, UploadPreviewRow.table_name)
    stored = session.exec(columns.where(UploadPreviewRow.upload_id == upload.id))
    names = {(sheet, number): name for sheet, number, name in stored}
    if not names:
        by_place = {place: table["name"] for place, table in enumerate(upload.tables)}
        return [by_place.get(place) for place in range(len(tables))]
    readings = [table.preview.reading for table in tables if table.preview]
    return [names.get((each.sheet, each.number)) for each in readings]


def put_previews(session: Session, upload: UploadRow, tables: list[Table], names: list[str]) -> None:
    """Replaces the upload's previews, and the habits that its corrections have left."""
    session.exec(delete(UploadPreviewRow).where(col(UploadPreviewRow.upload_id) == upload.id))
    session.exec(delete(ReadingHabitRow).where(col(ReadingHabitRow.upload_id) == upload.id))
    for table, name in zip(tables, names, strict=True):
        preview = table.preview
        if preview is None:
            continue
        place = {"sheet": preview.reading.sheet, "number": preview.reading.number}
        session.add(UploadPreviewRow(upload_id=upload.id, table_name=name, content=preview.model_dump(), **place))
        if preview.source == "user" and preview.habit:
            _remember(session, upload, preview.habit)


def _remember(session: Session, upload: UploadRow, habit: Habit) -> None:
    user_id = upload.user_id
    forget(session, user_id, habit.shape)
    session.add(ReadingHabitRow(user_id=user_id, shape=habit.shape, upload_id=upload.id, content=habit.model_dump()))
    session.flush()
    latest_first = (
        select(ReadingHabitRow.shape).filter_by(user_id=user_id).order_by(col(ReadingHabitRow.made_at).desc())
    )
    for shape in session.exec(latest_first.offset(MAX_HABITS)).all():
        forget(session, user_id, shape)


def forget(session: Session, user_id: str, shape: str) -> None:
    session.exec(delete(ReadingHabitRow).filter_by(user_id=user_id, shape=shape))


@reading
def list_habits(session: Session, user_id: str, but_of_upload: str | None) -> list[Habit]:
    """Lists the habits that the user's other uploads have left, the latest first."""
    rows = session.exec(
        select(ReadingHabitRow).filter_by(user_id=user_id).order_by(col(ReadingHabitRow.made_at).desc())
    )
    return [Habit(**row.content) for row in rows if but_of_upload is None or row.upload_id != but_of_upload]
