"""Defines the tables of assistants, routines, schedules and diets."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index
from sqlmodel import Field

from glassdesk.core.users import Maker
from glassdesk.store.tables.base import BaseTable, new_id, now


class AssistantRow(BaseTable, table=True):
    __tablename__ = "assistants"

    name: str = Field(primary_key=True)
    fields: dict[str, Any] = Field(sa_type=JSON)


class RoutineRow(BaseTable, table=True):
    __tablename__ = "routines"
    __table_args__ = (Index(None, "user_id", "name", unique=True),)

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    name: str
    group: str | None = Field(default=None, index=True)  # the group that it is shared with, case-folded
    sealed_recipe: str


class ScheduleRow(BaseTable, table=True):
    __tablename__ = "schedules"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    created_at: datetime = Field(default_factory=now)
    name: str
    cron: str
    timezone: str
    sealed_work: str
    due_at: datetime | None = None  # none while it is paused
    sealed_leave: str | None = None  # its standing approval
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)  # who made its creator's token or password


class FiringRow(BaseTable, table=True):
    """A firing is one time that a schedule was due, or was run by hand."""

    __tablename__ = "firings"

    id: str = Field(default_factory=new_id, primary_key=True)
    schedule_id: str = Field(foreign_key="schedules.id", ondelete="CASCADE", index=True)
    at: datetime = Field(default_factory=now)
    has_begun: bool = False  # its run has begun, though the user may have deleted that since
    is_over: bool = Field(default=False, index=True)
    error: str | None = None  # why its run failed, or never began
    is_seen: bool = False  # the user has seen that error
    # This lists what has been announced by mail: the ids of approvals, and "failure".
    announced: list[str] = Field(default_factory=list, sa_type=JSON)
    digest: str = ""  # of the schedule's work, as it was then
    leave_step_id: str | None = None  # the one call that used the standing approval


class DietRow(BaseTable, table=True):
    __tablename__ = "diets"

    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    sealed: str
