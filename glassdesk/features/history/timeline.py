"""Lists a run's model calls and steps in their order, masked, for the inspector."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from glassdesk.core.events import Usage
from glassdesk.core.steps import Step
from glassdesk.store.inspection import Inspection
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.inspection import ModelCallRow
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker


class Message(BaseModel):
    role: str
    text: str
    calls: list[dict[str, Any]]
    pictures: int = 0


class _Entry(BaseModel):
    # These count from the run's start, and include any wait. Each is None if it is not known, or not yet.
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


def timeline_of(record: RunRecord, inspection: Inspection, masker: Masker) -> list[Entry]:
    parts = {digest: masker.mask_value(part) for digest, part in inspection.parts.items()}

    def offset_of(time: datetime | None) -> int | None:
        if time is None:
            return None
        return round((time - record.run.created_at).total_seconds() * 1000)

    def entry_for_call(call: ModelCallRow) -> ModelEntry:
        tools, *messages, reply = [parts[digest] for digest in call.parts]
        start = offset_of(call.began_at) or 0
        return ModelEntry(
            **call.model_dump(include={"model", "status", "duration_ms"}),
            start_ms=start,
            end_ms=start + call.duration_ms,
            usage=Usage.model_validate(call),
            tools=tools,
            messages=messages,
            reply=reply,
        )

    def entry_for_step(row: StepRow) -> StepEntry:
        return StepEntry(
            step=Step.model_validate(row),
            exchange=inspection.exchanges.get(row.id, []),
            start_ms=offset_of(row.began_at),
            end_ms=offset_of(row.ended_at),
        )

    placed: list[tuple[int, Entry]] = [(row.seq, entry_for_step(row)) for row in record.steps]
    placed += [(call.seq, entry_for_call(call)) for call in inspection.model_calls]
    return [entry for _seq, entry in sorted(placed, key=lambda pair: pair[0])]
