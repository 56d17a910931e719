"""Reports a run in the form that programs get."""

from typing import Literal

from pydantic import BaseModel

from glassdesk.core.context import Mode
from glassdesk.core.events import Ending, Sourced, Usage
from glassdesk.core.steps import Step
from glassdesk.store.records import RunRecord


class RunReport(BaseModel):
    id: str
    thread_id: str
    status: Literal["running", "waiting"] | Ending
    mode: Mode
    answer: str
    error: str | None
    notices: list[str]
    steps: list[Step]
    changes: list[Step]
    figures: list[Sourced]
    usage: Usage
    model: str | None = None  # the model that answered last
    trace_id: str


def report_of(record: RunRecord) -> RunReport:
    run = record.run
    changes = [step for step in record.steps if step.may_have_written]
    return RunReport(
        id=run.id,
        thread_id=run.thread_id,
        status=_status_of(record),
        mode=run.mode,
        answer=record.answer,
        error=run.error,
        notices=[message.text for message in record.messages if message.role == "notice"],
        steps=[Step.model_validate(step) for step in record.steps],
        changes=[Step.model_validate(step) for step in changes],
        figures=[Sourced(**figure) for figure in run.figures],
        usage=Usage.model_validate(run),
        model=run.answered_by,
        trace_id=run.trace_id,
    )


def _status_of(record: RunRecord) -> Literal["running", "waiting"] | Ending:
    if record.run.ending:
        return record.run.ending
    if any(step.status == "waiting" for step in record.steps):
        return "waiting"
    return "running"
