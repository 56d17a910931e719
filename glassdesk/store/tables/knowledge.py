"""Defines the tables of collections, their documents, and the passages that are searched."""

from datetime import datetime

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id, now
from glassdesk.store.tables.embedding import Embedding


class CollectionRow(BaseTable, table=True):
    __tablename__ = "collections"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    name: str
    groups: list[str] | None = Field(sa_type=JSON)  # none means everyone, and an empty list the owner alone
    folder: str | None = None
    problem: str = ""  # why the folder is not in step
    # This changes whenever a search would find something else, so that each process knows when to index again.
    revision: str = Field(default_factory=new_id)


class DocumentRow(BaseTable, table=True):
    """A document's content never changes. A file that changes in a folder becomes a new document."""

    __tablename__ = "documents"

    id: str = Field(default_factory=new_id, primary_key=True)
    collection_id: str = Field(foreign_key="collections.id", ondelete="CASCADE", index=True)
    name: str
    size: int
    version: str  # the digest of an upload, or the size and time of a folder's file
    created_at: datetime = Field(default_factory=now)
    status: str = Field(default="waiting", index=True)  # waiting, indexing, ready or failed
    problem: str = ""
    notes: list[str] = Field(default_factory=list, sa_type=JSON)
    pages: int = 0
    passages: int = 0
    # So many of its passages, from the first on, have a vector of this model.
    embedded: int = 0
    model: str = ""
    holder: str = ""  # the process that last worked on it


class DocumentFileRow(BaseTable, table=True):
    __tablename__ = "document_files"

    id: str = Field(foreign_key="documents.id", ondelete="CASCADE", primary_key=True)
    content: bytes


class PassageRow(BaseTable, table=True):
    __tablename__ = "passages"

    id: str = Field(primary_key=True)  # its document's id, a hyphen, and its number from 0
    document_id: str = Field(foreign_key="documents.id", ondelete="CASCADE", index=True)
    number: int
    page: int
    terms: bytes  # a 32-bit hash of each of its terms
    rough_vector: bytes | None = None  # the vector, rounded to 8 bits a number
    text: str
    vector: bytes | None = Field(default=None, sa_type=Embedding)
