"""Stores each upload with its parts: a Parquet file for each table and then each page's text, or a small picture."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlmodel import Session, col, delete, func, select

from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.errors import Conflict, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.tools import File
from glassdesk.core.uploads import Contents, Spelling, Table, as_identifier, find_unused_name
from glassdesk.features.uploads import correction_queries
from glassdesk.store import access
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.files import FileRow, UploadPartRow, UploadRow
from glassdesk.store.tables.runs import RunRow, StepRow

# These limits hold for each user.
MAX_UPLOADS = 1000
MAX_BYTES = 2_000_000_000
MAX_LISTED_MADE = 100

# These are likely names of files, which SQL would want in quotes as names of tables.
_KEYWORDS = ("all", "check", "default", "end", "group", "order", "pivot", "select", "table", "union", "window")

NumberedPage = tuple[int, str]


@dataclass(frozen=True)
class StoredTable:
    """A stored table says which part of which upload holds its rows."""

    upload_id: str
    place: int
    table: Table


class MadeFile(NamedTuple):
    id: str
    name: str
    size: int
    made_at: datetime
    run_id: str


@reading
def check_switch(session: Session, user_id: str) -> None:
    """Raises `Conflict` if an admin has switched uploads off."""
    if not access.read(session, user_id, UPLOADS, True).switches.get(UPLOADS):
        raise Conflict(_("An admin has switched uploads off."))


@reading
def get_owned(session: Session, user_id: str, upload_id: str) -> UploadRow:
    row = session.get(UploadRow, upload_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such file."))
    return row


def find(session: Session, file_id: str) -> UploadRow | None:
    """Returns the upload that a file is, or None if a tool returned that file."""
    return session.get(UploadRow, file_id)


@reading
def find_same_or_check_room(session: Session, user_id: str, digest: str, size: int) -> UploadRow | None:
    """Returns the user's upload with this digest. If there is none, it raises unless there is room for a new one."""
    same = session.exec(select(UploadRow).where(UploadRow.user_id == user_id, UploadRow.digest == digest)).first()
    if same:
        return same
    count, used = session.exec(select(func.count(), func.sum(UploadRow.size)).where(UploadRow.user_id == user_id)).one()
    if count >= MAX_UPLOADS or (used or 0) + size > MAX_BYTES:
        raise TooLarge(_("You can keep 1,000 uploads, of 2 GB in all: delete some under Files."))
    return None


def put(
    session: Session, user_id: str, digest: str, file: File, spelling: Spelling, contents: Contents, parts: list[bytes]
) -> UploadRow:
    """Stores an upload. One that is there already gets the new contents, and its tables keep their names."""
    lock(session, user_id)  # Without this, two uploads could take the same name.
    row = find_same_or_check_room(session, user_id, digest, len(file.content))
    if row is None:
        row = _create(session, user_id, digest, file)
    names = _name_tables(session, row, file.name, contents.tables)
    correction_queries.put_previews(session, row, contents.tables, names)
    tables = [table.model_dump(exclude={"preview"}) for table in contents.tables]
    row.tables = [table | {"name": name} for table, name in zip(tables, names, strict=True)]
    row.spelling = spelling.model_dump(exclude_defaults=True)
    row.pages = len(contents.pages)
    row.notes = contents.notes
    session.exec(delete(UploadPartRow).where(col(UploadPartRow.upload_id) == row.id))
    parts = parts + [page.encode() for page in contents.pages]
    session.add_all(UploadPartRow(upload_id=row.id, place=place, content=part) for place, part in enumerate(parts))
    return row


def _name_tables(session: Session, row: UploadRow, file_name: str, tables: list[Table]) -> list[str]:
    """Returns the names that the upload's tables have, and for each further table a name that its user has free."""
    taken = {stored.table.name for stored in tables_of(session, row.user_id)}
    names: list[str] = []
    stem = PurePosixPath(file_name).stem[:35]
    for table, former_name in zip(tables, correction_queries.find_former_names(session, row, tables), strict=True):
        if former_name:
            names.append(former_name)
            continue
        name = as_identifier(f"{stem} {table.name}") or "upload"
        if name in _KEYWORDS:
            name = f"{name}_table"
        names.append(find_unused_name(name, taken | set(names)))
    return names


def _create(session: Session, user_id: str, digest: str, file: File) -> UploadRow:
    name = find_free_name(session, user_id, file.name)
    stored = FileRow(user_id=user_id, step_id=None, name=name, media_type=file.media_type, content=file.content)
    session.add(stored)
    session.flush()
    row = UploadRow(
        id=stored.id, user_id=user_id, name=name, given_name=file.name, size=len(file.content), digest=digest
    )
    session.add(row)
    session.flush()
    return row


def find_free_name(session: Session, user_id: str, name: str) -> str:
    """Numbers a name that is taken in any letter case, so that a second "Sales.csv" becomes "Sales (2).csv"."""
    path = PurePosixPath(name)
    stem = path.stem.lower()
    suffix = path.suffix.lower()
    taken = [each.lower() for each in session.exec(select(UploadRow.name).where(UploadRow.user_id == user_id))]
    taken_stems = {each.removesuffix(suffix) for each in taken if each.endswith(suffix)}
    number = find_unused_name(stem, taken_stems, "{} ({})").removeprefix(stem)
    return f"{path.stem}{number}{path.suffix}"


def remove(session: Session, user_id: str, upload_id: str) -> None:
    upload = get_owned(session, user_id, upload_id)
    session.exec(delete(FileRow).where(col(FileRow.id) == upload.id))


def remove_older(session: Session, time: datetime) -> int:
    """Deletes one small batch of the uploads from before this time, and returns how many that was."""
    old = select(UploadRow.id).where(UploadRow.created_at < time).limit(10)
    return session.exec(delete(FileRow).where(col(FileRow.id).in_(old))).rowcount


@reading
def list_made(session: Session, user_id: str) -> list[MadeFile]:
    """Lists the latest files that tools have returned. A step's rows and charts are no files to their user."""
    made = select(FileRow.id, FileRow.name, func.length(FileRow.content), StepRow.run_id)
    made = made.select_from(FileRow).join(StepRow).join(RunRow)
    made = made.where(FileRow.user_id == user_id, StepRow.server != UPLOADS)
    made = made.where(col(FileRow.media_type).not_in([ROWS_TYPE, CHART_TYPE]))
    latest = made.add_columns(col(RunRow.created_at)).order_by(col(RunRow.created_at).desc(), col(StepRow.seq).desc())
    rows = session.connection().execute(latest.limit(MAX_LISTED_MADE))
    return [MadeFile(id, name, size, made_at, run_id) for id, name, size, run_id, made_at in rows]


@reading
def tables_of(session: Session, user_id: str) -> list[StoredTable]:
    tables = []
    for row in list_uploads(session, user_id):
        for place, table in enumerate(row.tables):
            tables.append(StoredTable(row.id, place, Table(**table)))
    return tables


@reading
def read_part(session: Session, upload_id: str, place: int) -> bytes:
    row = session.get(UploadPartRow, (upload_id, place))
    if row is None:
        raise NotFound(_("There is no such file."))
    return row.content


@reading
def read_pages(session: Session, upload_id: str, first: int, last: int) -> list[NumberedPage]:
    """Returns the pages from `first` to `last`, both included. Pages count from 1."""
    upload = find(session, upload_id)
    if upload is None:
        raise NotFound(_("There is no such file."))
    offset = len(upload.tables) - 1
    parts = select(UploadPartRow).where(UploadPartRow.upload_id == upload_id).order_by(col(UploadPartRow.place))
    rows = session.exec(parts.where(col(UploadPartRow.place).between(first + offset, last + offset)))
    return [(row.place - offset, row.content.decode()) for row in rows]
