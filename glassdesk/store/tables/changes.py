"""Defines the tables of change sets. They are tied to no chat, so that undo outlives the chat."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, String
from sqlmodel import Field

from glassdesk.core.changes import ChangeState, RowStatus
from glassdesk.store.tables.base import BaseTable, now


class ChangeSetRow(BaseTable, table=True):
    __tablename__ = "changes"
    __table_args__ = (Index(None, "user_id", "created_at"),)

    id: str = Field(primary_key=True)  # which is that of its step
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    run_id: str = Field(index=True)
    thread_id: str = Field(index=True)
    server: str
    tool: str
    reason: str = ""
    kind: str  # single, table, undo or retry
    source: str = Field(default="", index=True)  # the table's name, or the id of the set that it undoes or tries again
    state: ChangeState = Field(default="planning", sa_type=String)
    created_at: datetime = Field(default_factory=now)
    # These count the rows by status and by flag, for each group of approvers. The owner's group is the empty text.
    tallies: dict[str, dict[str, int]] = Field(default_factory=dict, sa_type=JSON)
    # This holds what the plan has found, and how far the decisions have come: see features/changes/notes.py.
    notes: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)


class ChangeItemRow(BaseTable, table=True):
    """An item is one row of a change set."""

    __tablename__ = "change_rows"
    __table_args__ = (
        Index(None, "change_id", "status", "number"),
        Index(None, "change_id", "stands_out", "number"),
        Index(None, "change_id", "lane", "number"),
    )

    change_id: str = Field(foreign_key="changes.id", ondelete="CASCADE", primary_key=True)
    number: int = Field(primary_key=True)
    status: RowStatus = Field(default="planned", sa_type=String)
    result: str | None = None
    name: str = ""  # of its record, masked
    approvers: str = ""  # the group that its rule names, case-folded
    # This holds its exact arguments and its record: see features/changes/details.py.
    sealed: str
    # Rows that touch one record share a lane, and go one after the other.
    lane: int | None = None
    # This is set before the row is sent, and cleared if it proves to have changed nothing.
    is_sent: bool = False
    is_settled: bool = False  # it has had its turn, or needs none
    looks_done: bool = False  # its record had the requested values at the preview, so it would make a poor first row
    source_number: int | None = None  # of the row that it undoes or tries again
    taken_by: str | None = None  # the later set that has sent it again, or has sent its inverse
    stands_out: bool = False
    shares_record: bool = False
    has_empty_cell: bool = False
    is_unread: bool = False
    changed_unasked: bool = False
