"""Defines the table of rated answers."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, now


class RatingRow(BaseTable, table=True):
    """A rating is what a user thinks of one of their answers. It is theirs alone, unless they have sent it."""

    __tablename__ = "ratings"

    run_id: str = Field(foreign_key="runs.id", ondelete="CASCADE", primary_key=True)
    is_good: bool
    comment: str
    rated_at: datetime = Field(default_factory=now, index=True)
    is_sent: bool = False
    # This is all that admins read of the chat. A rating that was not sent has none.
    excerpt: dict[str, Any] | None = Field(default=None, sa_type=JSON)
