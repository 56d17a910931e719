"""Defines the tables of users, threads and runs, and of memories, vectors and preferences."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, String, false, true
from sqlmodel import Field, col

from glassdesk.core.context import Mode
from glassdesk.core.events import Ending
from glassdesk.core.steps import StepKind, StepStatus
from glassdesk.core.tools import Policy, table_name
from glassdesk.core.users import Maker, Role
from glassdesk.store.tables.base import BaseTable, new_id, now
from glassdesk.store.tables.embedding import Embedding


class UserRow(BaseTable, table=True):
    __tablename__ = "users"

    id: str = Field(default_factory=new_id, primary_key=True)
    name: str = Field(unique=True)
    role: Role = Field(sa_type=String)
    groups: list[str] = Field(default_factory=list, sa_type=JSON)
    password_hash: str | None = None
    password_makers: list[Maker] | None = Field(default=None, sa_type=JSON)
    disabled: bool = False
    email: str | None = None
    timezone: str | None = None
    language: str | None = None
    # If they sign in by OIDC, this holds their subject together with its issuer.
    subject: str | None = Field(default=None, unique=True, index=True)
    created_at: datetime = Field(default_factory=now)


class CredentialRow(BaseTable, table=True):
    """A credential is a browser's sign-in, an API token or a one-time link. Only its SHA-256 digest is kept."""

    __tablename__ = "credentials"

    digest: str = Field(primary_key=True)
    user_id: str | None = Field(foreign_key="users.id", ondelete="CASCADE", index=True)  # a link has none
    kind: str
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)


class AttemptRow(BaseTable, table=True):
    """An attempt is a try at a password that has not, or not yet, proved right."""

    __tablename__ = "attempts"

    id: int | None = Field(default=None, primary_key=True)
    name: str = Field(index=True)
    address: str = Field(index=True)
    at: datetime = Field(default_factory=now, index=True)


class ThreadRow(BaseTable, table=True):
    __tablename__ = "threads"
    __table_args__ = (Index(None, "user_id", "updated_at"),)

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    title: str
    mode: Mode = Field(default="live", sa_type=String)  # as the chat's own switches set it
    # The thread of a scheduled check is left out of the list of chats, unless it has something to report.
    is_listed: bool = Field(default=True, sa_column_kwargs={"server_default": true()})
    is_pinned: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    project_id: str | None = Field(default=None, foreign_key="projects.id", ondelete="SET NULL", index=True)
    updated_at: datetime = Field(default_factory=now)
    model: str | None = None  # the name that its user has picked
    # A copy of a shared chat is also kept from the providers that these groups of its earlier owners are kept from.
    author_groups: list[str] | None = Field(default=None, sa_type=JSON)


class RunRow(BaseTable, table=True):
    __tablename__ = "runs"
    __table_args__ = (Index(None, "user_id", "created_at"), Index(None, "thread_id", "number", unique=True))

    id: str = Field(default_factory=new_id, primary_key=True)
    thread_id: str = Field(foreign_key="threads.id", ondelete="CASCADE")
    # This is its place in the thread. It has none once an edit of its message, or of an earlier one, has replaced it.
    number: int | None = None
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    caller: str
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)  # of the token or password that began it
    assistant: str | None = None
    model: str | None = None  # its thread's, as it was when the run began
    answered_by: str | None = None  # the model that answered last, which may be the fallback
    mode: Mode = Field(default="live", sa_type=String)
    # If the run plays a routine or a workflow, this holds its plan as it was when the run began, with the inputs.
    sealed_recipe: str | None = None
    trace_id: str = Field(default_factory=new_id)
    created_at: datetime = Field(default_factory=now)
    timezone: str | None = None
    due_on: date | None = None  # A scheduled run counts its periods from this day, even if it began later.
    language: str | None = None
    runs_to_end: bool = False  # it began in step mode, and pauses no more
    # It gives another answer to the message of the run before it, and may only read.
    regenerates: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    # This holds the thread's id while the run is open. Since it is unique, it serves as the thread's lock.
    lock: str | None = Field(default=None, unique=True)
    # Each process that takes the run over raises this, which shuts out the process before it.
    epoch: int = 0
    holder: str | None = None  # the process that holds the run: see store/leases.py
    ending: Ending | None = Field(default=None, sa_type=String)
    end_seq: int = Field(default=0, sa_type=BigInteger)
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    figures: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    summary: str | None = None  # of the thread up to and including this run


# Unlike IS NOT NULL, this makes both databases use the index.
IS_OPEN = col(RunRow.lock) > ""


class ReplicaRow(BaseTable, table=True):
    __tablename__ = "replicas"

    id: str = Field(primary_key=True)
    seen_at: datetime


class MessageRow(BaseTable, table=True):
    __tablename__ = "messages"

    id: str = Field(default_factory=new_id, primary_key=True)
    run_id: str = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    seq: int = Field(sa_type=BigInteger)
    role: str  # user, assistant or notice
    text: str
    # This holds the reasoning that its model wants to be sent again: see inference/reasoning.py.
    replay: dict[str, Any] | None = Field(default=None, sa_type=JSON)


class StepRow(BaseTable, table=True):
    __tablename__ = "steps"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    parent_id: str | None = None  # the workflow's call or stage that it is part of
    message_id: str | None = None  # the model's reply that asked for it, or the user's message that attached it
    kind: StepKind = Field(default="tool", sa_type=String)
    seq: int = Field(sa_type=BigInteger)
    changed_seq: int = Field(sa_type=BigInteger)
    server: str
    tool: str
    arguments: dict[str, Any] = Field(sa_type=JSON)
    sealed_arguments: str
    # These are the arguments as the audit log has them, if that masks more of them.
    logged_arguments: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    status: StepStatus = Field(default="running", sa_type=String)
    # This is set before a write is sent, and cleared if the write proves to have changed nothing.
    may_have_written: bool = False
    is_effect_unknown: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    result: str | None = None
    duration_ms: int | None = None
    # Unlike the duration, these two also span the step's waits.
    began_at: datetime | None = None
    ended_at: datetime | None = None
    untrusted: bool = False  # its result came from an untrusted source
    decision: Policy | None = Field(default=None, sa_type=String)
    rule: str | None = None
    approval: dict[str, Any] | None = Field(default=None, sa_type=JSON)  # the latest
    approved_by: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    progress: float | None = None
    log: list[str] = Field(default_factory=list, sa_type=JSON)
    question: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    files: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    links: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    table_outline: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    complete: bool = Field(default=True, sa_column_kwargs={"server_default": true()})

    @property
    def table(self) -> str | None:
        return table_name(self.id) if self.table_outline else None


class TablePartRow(BaseTable, table=True):
    """A part holds some rows of a table that is too large to be kept in one piece: see core/columns.py."""

    __tablename__ = "table_parts"

    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", primary_key=True)
    number: int = Field(primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    content: bytes


class QuestionRow(BaseTable, table=True):
    """A question's row exists only while its step waits, so the answer is not kept."""

    __tablename__ = "questions"

    id: str = Field(primary_key=True)
    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", index=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    sealed_answer: str | None = None


class ApprovalRow(BaseTable, table=True):
    """An approval holds for one set of arguments. If an edit calls for other approvers, the step gets another."""

    __tablename__ = "approvals"
    __table_args__ = (Index(None, "decided_by", "decided_at"),)

    id: str = Field(primary_key=True)
    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", index=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)  # who asked
    approvers: str = ""  # a group, case-folded
    asked_at: datetime = Field(default_factory=now)
    expires_at: datetime
    # This is approve, reject, withdraw, expire, or lapse if the run ended first.
    decision: str | None = Field(default=None, index=True)
    reason: str | None = None
    decided_by: str | None = None
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)  # of the token or password that decided it
    decided_at: datetime | None = None


class MemoryRow(BaseTable, table=True):
    __tablename__ = "memories"

    id: str = Field(default_factory=new_id, primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", index=True)
    text: str
    updated_at: datetime = Field(default_factory=now)
    # These are the latest texts that it replaced, kept in case that was a mistake. No model is given them.
    replaced: list[str] = Field(default_factory=list, sa_type=JSON)
    model: str | None = None  # the model that made the vector
    vector: bytes | None = Field(default=None, sa_type=Embedding)


class VectorRow(BaseTable, table=True):
    __tablename__ = "vectors"

    model: str = Field(primary_key=True)
    digest: str = Field(primary_key=True)
    vector: bytes


class PreferenceRow(BaseTable, table=True):
    __tablename__ = "preferences"

    name: str = Field(primary_key=True)
    value: str


class ConfigVersionRow(BaseTable, table=True):
    """This single row holds the config version: see store/db/config_version.py."""

    __tablename__ = "edition"

    name: str = Field(primary_key=True)
