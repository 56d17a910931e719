"""A user's uploads, each with its parts: a Parquet file for each table, the text of each page, or a small picture."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from sqlmodel import Session, col, delete, func, select

from glassdesk.core.errors import Conflict, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS, File
from glassdesk.core.uploads import Contents, Table, as_identifier, unused
from glassdesk.store import access
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.files import uploads_of
from glassdesk.store.tables.files import FileRow, UploadPartRow, UploadRow

MAX_UPLOADS, MAX_BYTES = 1000, 2_000_000_000

# Likely names of files that SQL would want in quotes.
_KEYWORDS = ("all", "check", "default", "end", "group", "order", "pivot", "select", "table", "union", "window")


@dataclass(frozen=True)
class Placed:
    upload_id: str
    place: int
    table: Table


@reading
def check_switch(session: Session, user_id: str) -> None:
    if not access.read(session, user_id, UPLOADS, True).switches.get(UPLOADS):
        raise Conflict(_("An admin has switched uploads off."))


@reading
def owned(session: Session, user_id: str, upload_id: str) -> UploadRow:
    row = session.get(UploadRow, upload_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such file."))
    return row


@reading
def same_or_room(session: Session, user_id: str, digest: str, size: int) -> UploadRow | None:
    if same := session.exec(select(UploadRow).where(UploadRow.user_id == user_id, UploadRow.digest == digest)).first():
        return same
    count, used = session.exec(select(func.count(), func.sum(UploadRow.size)).where(UploadRow.user_id == user_id)).one()
    if count >= MAX_UPLOADS or (used or 0) + size > MAX_BYTES:
        raise TooLarge(_("You can keep 1,000 uploads, of 2 GB in all: delete some under Files."))
    return None


def put(session: Session, user_id: str, digest: str, file: File, contents: Contents, parts: list[bytes]) -> UploadRow:
    """One that is there already is read anew, and its tables keep their names."""
    lock(session, user_id)  # so that no two uploads take the same name
    row = same_or_room(session, user_id, digest, len(file.content)) or _new(session, user_id, digest, file)
    taken = {each.table.name for each in tables_of(session, user_id)}
    names = [table["name"] for table in row.tables]
    for table in contents.tables[len(names) :]:
        name = as_identifier(f"{PurePosixPath(file.name).stem[:35]} {table.name}") or "upload"
        names.append(unused(f"{name}_table" if name in _KEYWORDS else name, taken | set(names), "{}_{}"))
    row.tables = [table.model_dump() | {"name": name} for table, name in zip(contents.tables, names, strict=True)]
    row.pages, row.notes = len(contents.pages), contents.notes
    session.exec(delete(UploadPartRow).where(col(UploadPartRow.upload_id) == row.id))
    parts = parts or [page.encode() for page in contents.pages]
    session.add_all(UploadPartRow(upload_id=row.id, place=place, content=part) for place, part in enumerate(parts))
    return row


def _new(session: Session, user_id: str, digest: str, file: File) -> UploadRow:
    path, taken = PurePosixPath(file.name), session.exec(select(UploadRow.name).where(UploadRow.user_id == user_id))
    stems = {
        name.lower().removesuffix(path.suffix.lower()) for name in taken if name.lower().endswith(path.suffix.lower())
    }
    number = unused(path.stem.lower(), stems, "{} ({})").removeprefix(path.stem.lower())
    name = f"{path.stem}{number}{path.suffix}"
    session.add(
        stored := FileRow(user_id=user_id, step_id=None, name=name, media_type=file.media_type, content=file.content)
    )
    session.flush()
    row = UploadRow(
        id=stored.id, user_id=user_id, name=name, given_name=file.name, size=len(file.content), digest=digest
    )
    session.add(row)
    session.flush()
    return row


def remove(session: Session, user_id: str, upload_id: str) -> None:
    session.exec(delete(FileRow).where(col(FileRow.id) == owned(session, user_id, upload_id).id))


def remove_older(session: Session, time: datetime) -> int:
    old = select(UploadRow.id).where(UploadRow.created_at < time).limit(10)
    return session.exec(delete(FileRow).where(col(FileRow.id).in_(old))).rowcount


@reading
def tables_of(session: Session, user_id: str) -> list[Placed]:
    rows = uploads_of(session, user_id)
    return [Placed(row.id, place, Table(**table)) for row in rows for place, table in enumerate(row.tables)]


@reading
def part(session: Session, upload_id: str, place: int) -> bytes:
    if row := session.get(UploadPartRow, (upload_id, place)):
        return row.content
    raise NotFound(_("There is no such file."))


@reading
def pages(session: Session, upload_id: str, first: int, last: int) -> list[tuple[int, str]]:
    parts = select(UploadPartRow).where(UploadPartRow.upload_id == upload_id).order_by(col(UploadPartRow.place))
    found = session.exec(parts.where(col(UploadPartRow.place).between(first - 1, last - 1)))
    return [(row.place + 1, row.content.decode()) for row in found]
