"""What only the inspector reads: each request to a model, and what was said to and by an MCP server."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, bindparam
from sqlmodel import Field, Session, col, select

from glassdesk.core.context import RunContext
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.base import BaseTable, new_id, now
from glassdesk.store.tables.runs import RunRow, StepRow

Json = dict[str, Any]


class ModelCallRow(BaseTable, table=True):
    __tablename__ = "model_calls"

    id: str = Field(default_factory=new_id, primary_key=True)
    run_id: str = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    seq: int = Field(sa_type=BigInteger)  # the run's position when it began
    model: str
    status: str = "error"  # or ok, or cancelled
    began_at: datetime = Field(default_factory=now)
    duration_ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    parts: list[str] = Field(default_factory=list, sa_type=JSON)  # digests: the tools, each message, the reply


class PromptPartRow(BaseTable, table=True):
    """Kept once for its thread, since each request repeats most of the last."""

    __tablename__ = "prompt_parts"

    thread_id: str = Field(foreign_key="threads.id", ondelete="CASCADE", primary_key=True)
    digest: str = Field(primary_key=True)
    sealed: str


class ExchangeRow(BaseTable, table=True):
    __tablename__ = "exchanges"

    step_id: str = Field(foreign_key="steps.id", ondelete="CASCADE", primary_key=True)
    messages: list[Json] = Field(sa_type=JSON)


@dataclass(frozen=True)
class Inspection:
    model_calls: list[ModelCallRow]
    parts: dict[str, Any]  # by digest
    exchanges: dict[str, list[Json]]  # by step


_KEPT = select(PromptPartRow.digest).where(
    PromptPartRow.thread_id == bindparam("thread"), col(PromptPartRow.digest).in_(bindparam("digests"))
)


def add_model_call(session: Session, ctx: RunContext, call: ModelCallRow, parts: Sequence[object]) -> None:
    call.parts = [hashlib.sha256(json.dumps(part).encode()).hexdigest()[:24] for part in parts]
    known = set(statements.execute(session, _KEPT, thread=ctx.thread_id, digests=call.parts).scalars())
    for digest, part in dict(zip(call.parts, parts, strict=True)).items():
        if digest not in known:
            sealed = session.info["vault"].seal(part)
            statements.add(session, PromptPartRow(thread_id=ctx.thread_id, digest=digest, sealed=sealed))
    statements.add(session, call)


@reading
def of_run(session: Session, run: RunRow) -> Inspection:
    calls = list(session.exec(select(ModelCallRow).filter_by(run_id=run.id).order_by(col(ModelCallRow.began_at))))
    wanted = col(PromptPartRow.digest).in_({digest for call in calls for digest in call.parts})
    parts = session.exec(select(PromptPartRow).filter_by(thread_id=run.thread_id).where(wanted))
    opened = {part.digest: session.info["vault"].open(part.sealed) for part in parts}
    exchanges = session.exec(select(ExchangeRow).join(StepRow).where(StepRow.run_id == run.id))
    return Inspection(calls, opened, {row.step_id: row.messages for row in exchanges})
