"""Reads runs back whole. The model's history, the page and the API all start from these."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from glassdesk.core.errors import NotFound
from glassdesk.core.events import Event, RunEnded, Said, Sourced, StepChange, StepEvent, Text, Usage
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step, StepStatus
from glassdesk.core.tools import WORKFLOWS
from glassdesk.store import threads
from glassdesk.store.tables import MessageRow, RunRow, StepRow
from glassdesk.store.transactions import reading

_CHANGES: dict[StepStatus, StepChange] = {"running": "step_changed", "waiting": "person_needed"}


@dataclass
class Record:
    run: RunRow
    messages: list[MessageRow] = field(default_factory=list)
    steps: list[StepRow] = field(default_factory=list)

    @property
    def tool_steps(self) -> list[StepRow]:
        """Not those inside a workflow, of which a model knows only the result."""
        return [step for step in self.steps if step.kind == "tool" and not step.parent_id]

    @property
    def attached(self) -> list[StepRow]:
        """The steps that read what came with the user's message."""
        return [step for step in self.tool_steps if step.message_id == self.messages[0].id]

    @property
    def day(self) -> date:
        """When it began, in its user's time zone, or else this machine's."""
        return self.run.created_at.astimezone(ZoneInfo(self.run.timezone) if self.run.timezone else None).date()

    @property
    def sources(self) -> list[StepRow]:
        """The steps that a value can come from. A workflow's result may be a model's words."""
        return [step for step in self.steps if step.kind in ("tool", "memory") and step.server != WORKFLOWS]

    @property
    def answer(self) -> str:
        return next((row.text for row in reversed(self.messages) if row.role == "assistant" and row.text), "")

    def events(self) -> list[Event]:
        """The run's events again, at their positions: whole messages, and each step's start and last change."""
        events = [message_event(message) for message in self.messages if message.text]
        events += [event for step in self.steps for event in _step_events(step)]
        if self.run.ending:
            events.append(end_event(self.run))
        return sorted(events, key=lambda event: event.seq)


def end_event(run: RunRow) -> RunEnded:
    assert run.ending
    usage, figures = Usage.model_validate(run), [Sourced(**figure) for figure in run.figures]
    return RunEnded(run_id=run.id, seq=run.end_seq, status=run.ending, error=run.error, usage=usage, figures=figures)


def message_event(row: MessageRow) -> Event:
    if row.role == "assistant":
        return Text(run_id=row.run_id, seq=row.seq, message_id=row.id, text=row.text)
    kind = "asked" if row.role == "user" else "notice"
    return Said(run_id=row.run_id, seq=row.seq, type=kind, message_id=row.id, text=row.text)


def step_event(row: StepRow) -> StepEvent:
    """The step's latest change."""
    change = "step_started" if row.changed_seq == row.seq else _CHANGES.get(row.status, "step_ended")
    return StepEvent(run_id=row.run_id, seq=row.changed_seq, type=change, step=Step.model_validate(row))


def _step_events(row: StepRow) -> Iterator[StepEvent]:
    if row.changed_seq != row.seq:
        names = {"id", "parent_id", "kind", "server", "tool", "arguments"}
        step = Step(status="running", **row.model_dump(include=names))
        yield StepEvent(run_id=row.run_id, seq=row.seq, type="step_started", step=step)
    yield step_event(row)


@reading
def of_run(session: Session, user_id: str, run_id: str) -> Record:
    if found := _load(session, col(RunRow.id) == run_id, col(RunRow.user_id) == user_id):
        return found[0]
    raise NotFound(_("There is no such run."))


@reading
def of_thread(session: Session, user_id: str, thread_id: str) -> list[Record]:
    threads.owned(session, user_id, thread_id)
    return _load(session, col(RunRow.thread_id) == thread_id, col(RunRow.number).is_not(None))


@reading
def up_to(session: Session, user_id: str, run_id: str) -> list[Record]:
    """The run's thread, ending with it."""
    last = of_run(session, user_id, run_id)
    earlier = _load(session, col(RunRow.thread_id) == last.run.thread_id, col(RunRow.number) < (last.run.number or 0))
    return [*earlier, last]


def of_step(session: Session, step: StepRow) -> Record:
    """Its run with this step alone: all that an approver may see of another's."""
    return Record(session.get_one(RunRow, step.run_id), [], [step])


def _load(session: Session, *which: ColumnElement[bool]) -> list[Record]:
    runs = session.exec(select(RunRow).where(*which).order_by(col(RunRow.number)))
    records = {run.id: Record(run) for run in runs}
    for message in session.exec(select(MessageRow).join(RunRow).where(*which).order_by(col(MessageRow.seq))):
        records[message.run_id].messages.append(message)
    for step in session.exec(select(StepRow).join(RunRow).where(*which).order_by(col(StepRow.seq))):
        records[step.run_id].steps.append(step)
    return list(records.values())


def last_notice(session: Session, thread_id: str) -> str | None:
    notices = select(MessageRow.text).join(RunRow).where(RunRow.thread_id == thread_id, MessageRow.role == "notice")
    notices = notices.where(col(RunRow.number).is_not(None))
    return session.exec(notices.order_by(col(RunRow.number).desc(), col(MessageRow.seq).desc())).first()
