"""Stores a collection's documents. The caller has checked who may see or change the collection."""

from collections import Counter, defaultdict
from pathlib import PurePosixPath

from sqlmodel import Session, case, col, delete, func, select

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import find_unused_name
from glassdesk.features.knowledge.queries import collections
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.knowledge import CollectionRow, DocumentFileRow, DocumentRow

MAX_DOCUMENTS = 10_000
MAX_BYTES_OF_OWNER = 5_000_000_000

_IN_ORDER_OF_URGENCY = case({"failed": 0, "indexing": 1, "ready": 2}, value=col(DocumentRow.status), else_=3)


def add(session: Session, row: DocumentRow, content: bytes) -> DocumentRow:
    """Queues a document, unless it is there already. It replaces a failed one of its name, and no other."""
    collection = session.get(CollectionRow, row.collection_id)
    if collection is None:
        raise NotFound(_("There is no such collection."))
    lock(session, collection.user_id)
    path = PurePosixPath(row.name)
    stem = row.name.removesuffix(path.suffix)
    alike = select(DocumentRow).where(DocumentRow.collection_id == row.collection_id)
    taken = set()
    for other in session.exec(alike.where(col(DocumentRow.name).startswith(stem, autoescape=True))).all():
        if other.status == "failed" and (other.name == row.name or other.version == row.version):
            session.delete(other)
        elif other.version == row.version:
            return other
        else:
            taken.add(other.name)
    _check_room(session, collection, len(content))
    taken_stems = {name.removesuffix(path.suffix) for name in taken if name.endswith(path.suffix)}
    row.name = find_unused_name(stem, taken_stems, "{} ({})") + path.suffix
    session.add(row)
    session.flush()
    session.add(DocumentFileRow(id=row.id, content=content))
    return row


def remove(session: Session, collection_id: str, document_id: str) -> None:
    chosen = (col(DocumentRow.id) == document_id, col(DocumentRow.collection_id) == collection_id)
    session.exec(delete(DocumentRow).where(*chosen))
    collections.note_new_revision(session, collection_id)


@reading
def get(session: Session, collection_id: str, document_id: str) -> DocumentRow:
    row = session.get(DocumentRow, document_id)
    if row is None or row.collection_id != collection_id:
        raise NotFound(_("There is no such document. It may have been removed."))
    return row


@reading
def read_content(session: Session, document_id: str) -> bytes:
    return session.exec(select(DocumentFileRow.content).where(DocumentFileRow.id == document_id)).first() or b""


@reading
def list_in(session: Session, collection_id: str, limit: int, offset: int) -> list[DocumentRow]:
    """Lists the documents that failed, then those being indexed, those that are ready, and those that wait."""
    rows = select(DocumentRow).where(DocumentRow.collection_id == collection_id)
    ordered = rows.order_by(_IN_ORDER_OF_URGENCY, func.lower(DocumentRow.name), col(DocumentRow.id))
    return list(session.exec(ordered.limit(limit).offset(offset)))


@reading
def read_versions(session: Session, collection_id: str) -> dict[str, tuple[str, str]]:
    """Returns each document's name and version, by its id."""
    rows = select(DocumentRow.id, DocumentRow.name, DocumentRow.version)
    found = session.exec(rows.where(DocumentRow.collection_id == collection_id))
    return {id: (name, version) for id, name, version in found}


@reading
def count_by_status(session: Session, collection_ids: list[str]) -> dict[str, Counter[str]]:
    keys = (col(DocumentRow.collection_id), col(DocumentRow.status))
    rows = select(*keys, func.count()).where(col(DocumentRow.collection_id).in_(collection_ids)).group_by(*keys)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for collection_id, status, count in session.exec(rows):
        counts[collection_id][status] = count
    return counts


def _check_room(session: Session, collection: CollectionRow, size: int) -> None:
    count = session.exec(select(func.count()).where(DocumentRow.collection_id == collection.id)).one()
    if count >= MAX_DOCUMENTS:
        raise TooLarge(_("A collection takes %(n)d documents: put the rest in another.", n=MAX_DOCUMENTS))
    sizes = select(func.sum(DocumentRow.size)).join(CollectionRow).where(CollectionRow.user_id == collection.user_id)
    if (session.exec(sizes).one() or 0) + size > MAX_BYTES_OF_OWNER:
        gigabytes = MAX_BYTES_OF_OWNER // 10**9
        raise TooLarge(_("One user's collections take %(n)d GB in all: remove some documents first.", n=gigabytes))
