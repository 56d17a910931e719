"""Defines the tables of servers, policy, masked secrets, limits and the audit log."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, String
from sqlmodel import Field

from glassdesk.core.tools import Policy
from glassdesk.core.users import Maker
from glassdesk.store.tables.base import BaseTable, new_id, now


class ServerRow(BaseTable, table=True):
    __tablename__ = "servers"

    name: str = Field(primary_key=True)
    sealed_config: str | None = None  # a bundled server has none: its command depends on the install
    enabled: bool = True
    audience: dict[str, Any] | None = Field(default=None, sa_type=JSON)  # none means everyone
    # The edition changes with each edit or switch, and the revision with each write to the server. Either change
    # outdates what any process remembers of the server.
    edition: str = Field(default_factory=new_id)
    revision: int = Field(default=0, sa_type=BigInteger)


class IdentityRow(BaseTable, table=True):
    """An identity holds a user's own secret values and OAuth tokens for a server."""

    __tablename__ = "identities"

    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    sealed: str


class LeftOutRow(BaseTable, table=True):
    """A row names a tool that a user has chosen to do without. If it names no tool, it covers the whole server."""

    __tablename__ = "left_out"

    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    tool: str = Field(primary_key=True)


class ToolSettingsRow(BaseTable, table=True):
    """A row holds a tool's settings. If it names no tool, it gives the defaults for all tools of the server."""

    __tablename__ = "tool_settings"

    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    tool: str = Field(primary_key=True)
    settings: dict[str, Any] = Field(sa_type=JSON)


class RuleRow(BaseTable, table=True):
    __tablename__ = "rules"

    id: int | None = Field(default=None, primary_key=True)
    place: int
    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", index=True)
    tool: str
    group: str
    conditions: list[dict[str, Any]] = Field(sa_type=JSON)
    policy: Policy = Field(sa_type=String)
    approvers: str
    covers: list[str] | None = Field(default=None, sa_type=JSON)


class PinRow(BaseTable, table=True):
    """A pin holds a tool as it was first seen, or accepted. A server may show each user their own version."""

    __tablename__ = "pins"

    server: str = Field(foreign_key="servers.name", ondelete="CASCADE", primary_key=True)
    tool: str = Field(primary_key=True)
    digest: str = Field(primary_key=True)
    definition: str


class MaskedRow(BaseTable, table=True):
    """A row holds the secrets that one step's placeholders stand for."""

    __tablename__ = "masked"
    __table_args__ = (Index(None, "user_id", "prefix"),)

    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    prefix: str  # what the ids of its placeholders begin with
    sealed: str


class CountedCallRow(BaseTable, table=True):
    """A row stands for a call that a limit counts.

    It is not tied to its step, since deleting a chat would otherwise lift the limit.
    """

    __tablename__ = "counted_calls"
    __table_args__ = (Index(None, "user_id", "at"),)

    step_id: str = Field(primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE")
    at: datetime = Field(default_factory=now)
    server: str
    tool: str
    argument: str | None = None
    amount: float = 0


class UsageRow(BaseTable, table=True):
    """A row sums up a user's use of models on one day, in UTC."""

    __tablename__ = "usage"

    day: date = Field(primary_key=True)
    user_id: str = Field(foreign_key="users.id", ondelete="CASCADE", primary_key=True)
    tokens: int = Field(default=0, sa_type=BigInteger)
    cost: float = 0
    unpriced_tokens: int = Field(default=0, sa_type=BigInteger)  # those of its tokens that `cost` leaves out


class FormerUsageRow(BaseTable, table=True):
    """A row sums up a deleted user's use of models on one day, in UTC."""

    __tablename__ = "former_usage"

    day: date = Field(primary_key=True)
    name: str = Field(primary_key=True)
    tokens: int = Field(default=0, sa_type=BigInteger)
    cost: float = 0
    unpriced_tokens: int = Field(default=0, sa_type=BigInteger)  # those of its tokens that `cost` leaves out


class AuditRow(BaseTable, table=True):
    """A row is one entry of the audit log, which store/audit/chain.py signs.

    The table is append-only. It is tied to no other table, so that it outlives chats, users and servers.
    """

    __tablename__ = "audit"
    __table_args__ = tuple(Index(None, name, "id") for name in ("user", "server", "tool", "status"))

    id: int = Field(default=0, primary_key=True, sa_column_kwargs={"autoincrement": False})
    time: datetime = Field(default_factory=now, index=True)
    phase: str  # a call's intent, approval or outcome, or setup
    user: str
    caller: str
    run_id: str
    step_id: str = Field(index=True)
    trace_id: str = Field(index=True)
    server: str
    tool: str
    arguments: dict[str, Any] = Field(sa_type=JSON)
    status: str
    result: str | None = None
    duration_ms: int | None = None
    decision: str | None = None
    rule: str | None = None
    approved_by: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    # Entries from before these four columns have None in all of them, and later ones always have a list of makers.
    action: str | None = None  # of a change to the set-up, or of a read that a change set makes
    target: str | None = None
    makers: list[Maker] | None = Field(default=None, sa_type=JSON)
    decider_makers: list[Maker] | None = Field(default=None, sa_type=JSON)
    # The outcome of a change set's row has its set's id, its number, and its record before and after.
    change: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    salt: str = ""
    digest: str = ""
    link: str = ""


class AuditEndsRow(BaseTable, table=True):
    """This single signed row says where the chain begins and ends, so that a cut at either end shows."""

    __tablename__ = "audit_ends"

    id: int = Field(default=1, primary_key=True)
    pruned_id: int = 0
    pruned_link: str = ""
    last_id: int = 0
    last_link: str = ""
    signature: str = ""


class TallyRow(BaseTable, table=True):
    """A tally counts the audit log's calls of one tool on one day, in UTC."""

    __tablename__ = "tallies"

    day: date = Field(primary_key=True)
    server: str = Field(primary_key=True)
    tool: str = Field(primary_key=True)
    calls: int = 0
    failed: int = 0
    denied: int = 0
