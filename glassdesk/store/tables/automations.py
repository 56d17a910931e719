"""Defines the tables of assistants, workflows' grants, routines, schedules and diets."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, false
from sqlmodel import Field

from glassdesk.core.users import Maker
from glassdesk.store.tables.base import BaseTable, new_id, now


class AssistantRow(BaseTable, table=True):
    __tablename__ = "assistants"

    name: str = Field(primary_key=True)
    fields: dict[str, Any] = Field(sa_type=JSON)


class WorkflowGrantRow(BaseTable, table=True):
    """A row says who gets a workflow. One without a row is for everyone, unless it went with the sample company."""

    __tablename__ = "workflow_grants"

    name: str = Field(primary_key=True)
    groups: list[str] | None = Field(default=None, sa_type=JSON)  # none means everyone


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
    cron: str  # empty if it runs once
    once_at: datetime | None = None
    timezone: str
    sealed_work: str
    sealed_options: str | None = None  # its condition, and the patterns of its files
    # For each pattern, this has the time of upload of the last file that was read. Only a later file is new.
    read_up_to: dict[str, str] | None = Field(default=None, sa_type=JSON)
    due_at: datetime | None = None  # none while it is paused, and after its one time
    has_run_once: bool = Field(default=False, sa_column_kwargs={"server_default": false()})  # its one time has come
    sealed_leave: str | None = None  # its standing approval
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)  # who made its creator's token or password


class FiringRow(BaseTable, table=True):
    """A firing is one time that a schedule was due, or was run by hand."""

    __tablename__ = "firings"

    id: str = Field(default_factory=new_id, primary_key=True)
    schedule_id: str = Field(foreign_key="schedules.id", ondelete="CASCADE", index=True)
    at: datetime = Field(default_factory=now)
    due_at: datetime | None = None  # none if it was run by hand
    has_begun: bool = False  # its run has begun, though the user may have deleted that since
    is_over: bool = Field(default=False, index=True)
    error: str | None = None  # why its run failed, or never began
    # This is "quiet" if its run had nothing to report, and "rejected" or "withdrawn" if one of its calls was.
    outcome: str | None = None
    # These are the uploads that its patterns chose, each with its pattern, id, name and time of upload.
    files: list[dict[str, str]] | None = Field(default=None, sa_type=JSON)
    is_seen: bool = False  # the user has seen that error
    # This lists what has been announced by mail: the ids of questions, and "failure".
    announced: list[str] = Field(default_factory=list, sa_type=JSON)
    digest: str = ""  # of the schedule's work, as it was then
    leave_step_id: str | None = None  # the one call that used the standing approval


class DietRow(BaseTable, table=True):
    __tablename__ = "diets"

    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    sealed: str
