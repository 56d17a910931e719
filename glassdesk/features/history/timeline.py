"""A run for the inspector: its model calls and steps in their order, masked."""

import asyncio
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from glassdesk.core.events import Usage
from glassdesk.core.steps import Step
from glassdesk.store import inspection, masks
from glassdesk.store.db.database import Database
from glassdesk.store.inspection import Inspection, ModelCallRow
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker


class Message(BaseModel):
    role: str
    text: str
    calls: list[dict[str, Any]]
    pictures: int = 0


class _Entry(BaseModel):
    # From the run's start, with any wait. None if that is not known, or not yet.
    start_ms: int | None
    end_ms: int | None


class ModelEntry(_Entry):
    type: Literal["model"] = "model"
    model: str
    status: str
    duration_ms: int
    usage: Usage
    tools: list[str]
    messages: list[Message]
    reply: Message


class StepEntry(_Entry):
    type: Literal["step"] = "step"
    step: Step
    exchange: list[dict[str, Any]]


Entry = ModelEntry | StepEntry


async def timeline_of(record: RunRecord, db: Database) -> list[Entry]:
    kept = await db.run(inspection.of_run, record.run)
    return await asyncio.to_thread(_entries, record, kept, await _masker_of(record, db))


async def masked_request(record: RunRecord, db: Database) -> str:
    return await asyncio.to_thread((await _masker_of(record, db)).mask_text, record.messages[0].text)


async def _masker_of(record: RunRecord, db: Database) -> Masker:
    arguments = [db.vault.open(step.sealed_arguments) for step in record.steps]
    return await asyncio.to_thread((await db.run(masks.masker)).with_secrets_of, arguments)


def _entries(record: RunRecord, kept: Inspection, masker: Masker) -> list[Entry]:
    parts = {digest: masker.mask_value(part) for digest, part in kept.parts.items()}

    def since_start(time: datetime | None) -> int | None:
        return round((time - record.run.created_at).total_seconds() * 1000) if time else None

    def of_model(call: ModelCallRow) -> ModelEntry:
        (tools, *messages, reply), start = [parts[digest] for digest in call.parts], since_start(call.began_at) or 0
        return ModelEntry(
            **call.model_dump(include={"model", "status", "duration_ms"}),
            start_ms=start,
            end_ms=start + call.duration_ms,
            usage=Usage.model_validate(call),
            tools=tools,
            messages=messages,
            reply=reply,
        )

    def of_step(row: StepRow) -> StepEntry:
        times = {"start_ms": since_start(row.began_at), "end_ms": since_start(row.ended_at)}
        return StepEntry(step=Step.model_validate(row), exchange=kept.exchanges.get(row.id, []), **times)

    placed: list[tuple[int, Entry]] = [(row.seq, of_step(row)) for row in record.steps]
    placed += [(call.seq, of_model(call)) for call in kept.model_calls]
    return [entry for _seq, entry in sorted(placed, key=lambda pair: pair[0])]
