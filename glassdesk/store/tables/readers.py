"""Defines the tables of writes' readers: what admins have corrected, and what writes have proved."""

from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable


class ReaderRow(BaseTable, table=True):
    """A row holds what an admin has set for one write: its reader, or that it has none, and its inverse."""

    __tablename__ = "readers"

    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    tool: str = Field(primary_key=True)
    correction: dict[str, Any] = Field(sa_type=JSON)


class ProofRow(BaseTable, table=True):
    """A proof says that a write was seen to set one field."""

    __tablename__ = "proofs"

    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    tool: str = Field(primary_key=True)
    # This is a digest of both tools' pins and of the reader, so a proof lapses when any of them changes.
    pairing: str = Field(primary_key=True)
    # This is a digest of the argument, the field and the manner of the write, followed by the argument.
    proof: str = Field(primary_key=True)
