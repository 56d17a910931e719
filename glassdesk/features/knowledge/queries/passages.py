"""Reads passages: all of some documents for the index, and a few for a search's result or a citation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import Session, col, func, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.knowledge.queries import collections
from glassdesk.features.knowledge.queries.indexing import UNFINISHED
from glassdesk.store import vectors
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.knowledge import CollectionRow, DocumentRow, PassageRow


class Indexed(NamedTuple):
    """This is a document that can be found."""

    id: str
    passages: int
    has_vectors: bool


class Passage(NamedTuple):
    id: str
    document: str
    page: int
    text: str
    notes: list[str]  # those of its document


@dataclass(frozen=True)
class CitedPage:
    collection: CollectionRow
    document: DocumentRow
    number: int
    passages: list[tuple[str, str]]  # the id and the text of each


@reading
def list_indexed(session: Session, collection_id: str, model: str) -> list[Indexed]:
    has_vectors = (col(DocumentRow.model) == model) & (col(DocumentRow.embedded) == DocumentRow.passages)
    rows = select(DocumentRow.id, DocumentRow.passages, has_vectors)
    ready = rows.where(DocumentRow.collection_id == collection_id, DocumentRow.status == "ready")
    return [Indexed(*row) for row in session.exec(ready.order_by(col(DocumentRow.created_at)))]


@reading
def read_for_index(session: Session, document_ids: list[str]) -> Sequence[tuple[str, bytes, bytes | None]]:
    rows = select(PassageRow.id, PassageRow.terms, PassageRow.rough_vector)
    return session.exec(rows.where(col(PassageRow.document_id).in_(document_ids))).all()


@reading
def read_with_cosines(
    session: Session, ids: list[str], asked: bytes | None
) -> tuple[dict[str, Passage], dict[str, float]]:
    """Returns those of the passages that still exist, and their exact cosines with `asked`, both by id."""
    chosen = col(PassageRow.id).in_(ids)
    columns = (PassageRow.id, DocumentRow.name, PassageRow.page, PassageRow.text, DocumentRow.notes)
    rows = session.exec(select(*columns).join(DocumentRow).where(chosen))  # type: ignore[call-overload]
    found = [Passage(*row) for row in rows]
    passages = {passage.id: passage for passage in found}
    if asked is None:
        return passages, {}
    return passages, vectors.read_cosines(session, PassageRow, asked, chosen)


@reading
def count_unfinished(session: Session, collection_ids: list[str]) -> int:
    chosen = (col(DocumentRow.status).in_(UNFINISHED), col(DocumentRow.collection_id).in_(collection_ids))
    return sum(session.exec(select(func.count()).where(*chosen)))


@reading
def read_cited_page(session: Session, user: User, passage_id: str) -> CitedPage:
    """Returns the page that has the passage, if the user can see its collection now."""
    found = session.exec(select(PassageRow.page, DocumentRow).join(DocumentRow).where(PassageRow.id == passage_id))
    visible = {row.id: row for row in collections.list_visible(session, user)}
    for page, document in found.all():
        if document.collection_id in visible:
            texts = select(PassageRow.id, PassageRow.text).where(PassageRow.document_id == document.id)
            on_page = session.exec(texts.where(PassageRow.page == page).order_by(col(PassageRow.number)))
            return CitedPage(visible[document.collection_id], document, page, list(on_page))
    raise NotFound(_("This passage cannot be opened: its document has changed, is gone, or is not shared with you."))
