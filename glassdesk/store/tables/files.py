"""Defines the tables of files, uploads, connected databases and the outbox."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id, now


class FileRow(BaseTable, table=True):
    __tablename__ = "files"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    step_id: str | None = Field(foreign_key="steps.id", ondelete="CASCADE", index=True)
    name: str
    media_type: str
    content: bytes


class UploadRow(BaseTable, table=True):
    """A row holds what was understood of an uploaded file. That file has no step, and stays when chats are deleted."""

    __tablename__ = "uploads"

    id: str = Field(foreign_key="files.id", ondelete="CASCADE", primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    name: str  # unique among this user's uploads
    given_name: str
    size: int
    digest: str  # of the given name and the content
    created_at: datetime = Field(default_factory=now)
    tables: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    pages: int = 0
    notes: list[str] = Field(default_factory=list, sa_type=JSON)
    # This holds what its user has said of how to read it.
    spelling: dict[str, Any] = Field(default_factory=dict, sa_type=JSON, sa_column_kwargs={"server_default": "{}"})


class UploadPartRow(BaseTable, table=True):
    __tablename__ = "upload_parts"

    upload_id: str = Field(foreign_key="uploads.id", ondelete="CASCADE", primary_key=True)
    place: int = Field(primary_key=True)
    content: bytes


class UploadPreviewRow(BaseTable, table=True):
    __tablename__ = "upload_previews"

    upload_id: str = Field(foreign_key="uploads.id", ondelete="CASCADE", primary_key=True)
    table_name: str = Field(primary_key=True)
    sheet: int
    number: int  # among the sheet's tables
    content: dict[str, Any] = Field(sa_type=JSON)


class ReadingHabitRow(BaseTable, table=True):
    """A row holds what a user's correction says of any table with that header. It outlives the corrected upload."""

    __tablename__ = "reading_habits"

    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    shape: str = Field(primary_key=True)
    upload_id: str | None = Field(foreign_key="uploads.id", ondelete="SET NULL", index=True)
    made_at: datetime = Field(default_factory=now)
    content: dict[str, Any] = Field(sa_type=JSON)


class DatabaseRow(BaseTable, table=True):
    __tablename__ = "connected_databases"

    name: str = Field(primary_key=True)
    sealed_url: str
    groups: list[str] | None = Field(default=None, sa_type=JSON)  # none means everyone


class OutboxRow(BaseTable, table=True):
    __tablename__ = "outbox"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    created_at: datetime = Field(default_factory=now)
    to: list[str] = Field(sa_type=JSON)
    subject: str
    body: str
    attached: list[str] = Field(sa_type=JSON)
    content: bytes  # the whole message, as it would have been sent
