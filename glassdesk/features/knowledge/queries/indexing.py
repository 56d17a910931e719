"""Stores each step of indexing a document, so that a restart goes on from the last.

A step does nothing if its document has been removed meanwhile.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, insert, or_, select, update

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.knowledge.queries import collections
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.knowledge import DocumentRow, PassageRow
from glassdesk.store.tables.runs import ReplicaRow

MAX_PASSAGES = 200_000
UNFINISHED = ("waiting", "indexing")


def id_of_passage(document_id: str, number: int) -> str:
    return f"{document_id}-{number}"


@reading
def list_collections_with_work(session: Session, model: str | None) -> list[str]:
    return list(session.exec(select(DocumentRow.collection_id).where(*_is_to_do(session, model)).distinct()))


def claim_next(session: Session, collection_id: str, model: str | None) -> DocumentRow | None:
    """Takes the smallest document that cannot be found yet, or else one that lacks vectors of the model."""
    lock(session, collection_id)
    rows = select(DocumentRow).where(DocumentRow.collection_id == collection_id, *_is_to_do(session, model))
    ordered = rows.order_by(col(DocumentRow.status) == "ready", col(DocumentRow.size), col(DocumentRow.id))
    row = session.exec(ordered.limit(1).with_for_update()).first()
    if row is None:
        return None
    row.holder = session.info["process_id"]
    if model and row.model != model:
        row.model = model
        row.embedded = 0
    return row


def begin_passages(session: Session, document: DocumentRow, count: int) -> None:
    """Checks that there is room, and deletes the passages that an interrupted try has left."""
    others = (DocumentRow.collection_id == document.collection_id, DocumentRow.id != document.id)
    used = session.exec(select(func.sum(DocumentRow.passages)).where(*others)).one() or 0
    if used + count > MAX_PASSAGES:
        raise TooLarge(_("A collection takes %(n)d passages: put this document in another.", n=MAX_PASSAGES))
    session.exec(delete(PassageRow).where(col(PassageRow.document_id) == document.id))


def add_passages(session: Session, document_id: str, first: int, passages: Sequence[tuple[int, str, str]]) -> None:
    if not _hold(session, document_id):
        return
    rows = [
        {
            "id": id_of_passage(document_id, number),
            "document_id": document_id,
            "number": number,
            "page": page,
            "text": text,
            "terms": bytes.fromhex(terms),
        }
        for number, (page, text, terms) in enumerate(passages, first)
    ]
    session.connection().execute(insert(PassageRow), rows)


@reading
def read_texts(session: Session, document_id: str, numbers: range) -> list[str]:
    ids = [id_of_passage(document_id, number) for number in numbers]
    texts = select(PassageRow.text).where(col(PassageRow.id).in_(ids))
    return list(session.exec(texts.order_by(col(PassageRow.number))))


def add_vectors(session: Session, document_id: str, first: int, vectors: Sequence[tuple[bytes, bytes]]) -> None:
    """Stores the exact and the rough vector of each passage from the number `first` on."""
    document = _hold(session, document_id)
    if document is None:
        return
    rows = [
        {"id": id_of_passage(document_id, number), "vector": exact, "rough_vector": rough}
        for number, (exact, rough) in enumerate(vectors, first)
    ]
    session.exec(update(PassageRow), params=rows)
    document.embedded = first + len(vectors)
    if document.status == "ready" and document.embedded == document.passages:
        collections.note_new_revision(session, document.collection_id)


def change(session: Session, document_id: str, /, **fields: Any) -> None:
    document = _hold(session, document_id)
    if document is None:
        return
    document.sqlmodel_update(fields)
    if document.status == "ready":
        collections.note_new_revision(session, document.collection_id)


def discard_vectors(session: Session, collection_id: str) -> None:
    session.exec(update(DocumentRow).where(col(DocumentRow.collection_id) == collection_id).values(embedded=0))
    collections.note_new_revision(session, collection_id)


def _hold(session: Session, document_id: str) -> DocumentRow | None:
    return session.get(DocumentRow, document_id, with_for_update=True)


def _is_to_do(session: Session, model: str | None) -> list[ColumnElement[bool]]:
    """Returns the conditions for a document that needs work, and that no other live replica works on."""
    holder = col(DocumentRow.holder)
    is_free = or_(holder == session.info["process_id"], holder.not_in(select(ReplicaRow.id)))
    status = col(DocumentRow.status)
    if model is None:
        return [is_free, status.in_(UNFINISHED)]
    lacks_vectors = or_(col(DocumentRow.model) != model, col(DocumentRow.embedded) < DocumentRow.passages)
    return [is_free, or_(status.in_(UNFINISHED), (status == "ready") & lacks_vectors)]
