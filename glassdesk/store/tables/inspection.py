"""Defines the tables that only the inspector reads."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable, new_id, now


class ModelCallRow(BaseTable, table=True):
    __tablename__ = "model_calls"

    id: str = Field(default_factory=new_id, primary_key=True)
    run_id: str = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    seq: int = Field(sa_type=BigInteger)  # the run's position when the call began
    model: str
    status: str = "error"  # or ok, or cancelled
    began_at: datetime = Field(default_factory=now)
    duration_ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    parts: list[str] = Field(default_factory=list, sa_type=JSON)  # the digests of the tools, each message and the reply


class PromptPartRow(BaseTable, table=True):
    """A part of a request to a model is kept once for its thread, since each request repeats most of the last."""

    __tablename__ = "prompt_parts"

    thread_id: str = Field(foreign_key="threads.id", ondelete="CASCADE", primary_key=True)
    digest: str = Field(primary_key=True)
    sealed: str


class ExchangeRow(BaseTable, table=True):
    """An exchange holds a step's requests to an MCP server, and the replies."""

    __tablename__ = "exchanges"

    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", primary_key=True)
    messages: list[dict[str, Any]] = Field(sa_type=JSON)
