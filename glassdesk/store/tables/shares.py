"""Defines the table of shared chats."""

from datetime import datetime

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id, now


class ShareRow(BaseTable, table=True):
    """A share lets one user or one group read a chat as it stood at one moment."""

    __tablename__ = "shares"

    id: str = Field(default_factory=new_id, primary_key=True)
    thread_id: str = Field(foreign_key="threads.id", ondelete="CASCADE", index=True)
    user_id: str | None = Field(default=None, foreign_key="users.id", ondelete="CASCADE", index=True)
    group: str | None = None
    folded_group: str | None = Field(default=None, index=True)
    created_at: datetime = Field(default_factory=now)
    title: str  # masked
    # The runs are named by their ids, since an edit gives their numbers to other runs.
    run_ids: list[str] = Field(sa_type=JSON)
    open_run_id: str | None = None  # it had not ended, so only its request is shared
    withheld_step_ids: list[str] = Field(sa_type=JSON)  # their results are memories, or were made from them
    upload_ids: list[str] = Field(sa_type=JSON)
