"""Defines the tables by which people are told of approvals outside Glassdesk."""

from datetime import datetime
from typing import Literal

from sqlalchemy import JSON, String
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id, now

NoticeKind = Literal["request", "reminder", "outcome"]


class ChannelRow(BaseTable, table=True):
    """A channel is one address of a group, such as a Slack channel or a webhook."""

    __tablename__ = "channels"

    id: str = Field(default_factory=new_id, primary_key=True)
    group: str
    sealed_url: str
    label: str  # This tells the address from others, and holds none of its secrets.
    shows_values: bool = False
    language: str | None = None  # that of the admin who added it


class NoticeRow(BaseTable, table=True):
    """A notice is stored with its cause. When it is due, deliveries take its place."""

    __tablename__ = "notices"

    approval_id: str = Field(foreign_key="approvals.id", ondelete="CASCADE", primary_key=True)
    kind: NoticeKind = Field(sa_type=String, primary_key=True)
    due_at: datetime = Field(index=True)


class DeliveryRow(BaseTable, table=True):
    """A delivery is one message on its way to a user's mailbox or to a channel. It is worded when it is sent.

    It is deleted once it has arrived. One that never did is kept to show the failure, until a later one arrives.
    """

    __tablename__ = "deliveries"

    id: str = Field(default_factory=new_id, primary_key=True)
    kind: NoticeKind = Field(sa_type=String)
    approval_ids: list[str] = Field(sa_type=JSON)
    user_id: str | None = Field(default=None, foreign_key="users.id", ondelete="CASCADE", index=True)
    channel_id: str | None = Field(default=None, foreign_key="channels.id", ondelete="CASCADE", index=True)
    created_at: datetime = Field(default_factory=now)
    due_at: datetime | None = Field(default=None, index=True)  # It has none once it is given up.
    attempts: int = 0
    failure: str | None = None
    failed_at: datetime | None = None

    @property
    def recipient_id(self) -> str:
        return self.user_id or self.channel_id or ""
