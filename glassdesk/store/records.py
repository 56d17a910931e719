"""Reads runs back whole. The model's history, the page and the API all start from these."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Executable, MappingResult, String, bindparam, case, cast, func
from sqlmodel import Session, col, select

from glassdesk.core.builtin_servers import may_be_model_written
from glassdesk.core.errors import NotFound
from glassdesk.core.events import Event, RunEnded, Said, Sourced, StepChange, StepEvent, Text, Usage
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step, StepStatus
from glassdesk.core.tools import Arguments
from glassdesk.store import threads
from glassdesk.store.db.statements import execute
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow

_CHANGES: dict[StepStatus, StepChange] = {"running": "step_changed", "waiting": "person_needed"}


class Use(NamedTuple):
    server: str
    tool: str
    attached: Arguments | None  # if it read what came with a message


@dataclass
class RunRecord:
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
    def uses(self) -> list[Use]:
        asked = self.messages[0].id
        return [Use(s.server, s.tool, s.arguments if s.message_id == asked else None) for s in self.tool_steps]

    @property
    def day(self) -> date:
        """When it began, in its user's time zone, or else this machine's."""
        return self.run.created_at.astimezone(ZoneInfo(self.run.timezone) if self.run.timezone else None).date()

    @property
    def sources(self) -> list[StepRow]:
        return list(filter(is_source, self.steps))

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


def is_source(step: Step | StepRow) -> bool:
    """Whether a value can come from it. A workflow's result may be a model's words."""
    return step.kind in ("tool", "memory") and not may_be_model_written(step.server)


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


class _Loader:
    """Of the runs that meet some conditions. Its statements are built once."""

    def __init__(self, *which: ColumnElement[bool]) -> None:
        which = (*which, col(RunRow.user_id) == bindparam("user"))
        self._runs = select(RunRow).where(*which).order_by(col(RunRow.number))
        self._messages = select(MessageRow).join(RunRow).where(*which).order_by(col(MessageRow.seq))
        self._steps = select(StepRow).join(RunRow).where(*which).order_by(col(StepRow.seq))

    def __call__(self, session: Session, **values: object) -> list[RunRecord]:
        def rows(statement: Executable) -> MappingResult:
            return execute(session, statement, **values).mappings()

        records = {run["id"]: RunRecord(RunRow(**run)) for run in rows(self._runs)}
        for message in rows(self._messages):
            records[message["run_id"]].messages.append(MessageRow(**message))
        for step in rows(self._steps):
            records[step["run_id"]].steps.append(StepRow(**step))
        return list(records.values())


_IN_THREAD, _NUMBER = col(RunRow.thread_id) == bindparam("thread"), col(RunRow.number)
_one = _Loader(col(RunRow.id) == bindparam("run"))
_since = _Loader(_IN_THREAD, bindparam("first") <= _NUMBER)
_before = _Loader(_IN_THREAD, bindparam("last") > _NUMBER)
_SUMMARISED = (
    select(_NUMBER).where(_IN_THREAD, _NUMBER > 0, col(RunRow.summary) != "").order_by(_NUMBER.desc()).limit(1)
)
_IF_ATTACHED = case((col(MessageRow.role) == "user", cast(StepRow.arguments, String)))
_USES = (
    select(StepRow.server, StepRow.tool, _IF_ATTACHED.label("attached"))
    .join(RunRow)
    .outerjoin(MessageRow, col(MessageRow.id) == StepRow.message_id)
    .where(_IN_THREAD, bindparam("last") > _NUMBER, StepRow.kind == "tool", col(StepRow.parent_id).is_(None))
    .group_by(StepRow.server, StepRow.tool, "attached")
    .order_by(func.max(_NUMBER))
)


@reading
def of_run(session: Session, user_id: str, run_id: str) -> RunRecord:
    if found := _one(session, user=user_id, run=run_id):
        return found[0]
    raise NotFound(_("There is no such run."))


@reading
def of_thread(session: Session, user_id: str, thread_id: str) -> list[RunRecord]:
    if found := _since(session, user=user_id, thread=thread_id, first=0):
        return found
    raise threads.not_found()


@reading
def changes_before_edits(session: Session, user_id: str, thread_id: str) -> dict[str, list[Step]]:
    """Gives the writes of the runs that edits have replaced, by the id of the run that stands in their place."""
    in_thread = (RunRow.thread_id == thread_id, RunRow.user_id == user_id)
    writes = select(StepRow, RunRow.created_at).join(RunRow).where(*in_thread, col(StepRow.may_have_written))
    writes = writes.where(_NUMBER.is_(None)).order_by(col(RunRow.created_at), col(StepRow.seq))
    if not (replaced := session.exec(writes).all()):
        return {}
    standing = session.exec(select(RunRow.id, RunRow.created_at).where(*in_thread, _NUMBER > 0).order_by(_NUMBER)).all()
    changes: dict[str, list[Step]] = {}
    for row, began in replaced:
        later = [run_id for run_id, created_at in standing if created_at > began]
        place = later[0] if later else standing[-1][0]  # replicas' clocks may differ
        # The workflow that it may have been inside has left the thread.
        changes.setdefault(place, []).append(Step.model_validate(row).model_copy(update={"parent_id": None}))
    return changes


@reading
def recent(session: Session, user_id: str, thread_id: str) -> tuple[list[RunRecord], list[Use]]:
    """The thread from its last summary on, and the tools that it used before, the latest last."""
    first = execute(session, _SUMMARISED, thread=thread_id).scalar() or 0
    if not (found := _since(session, user=user_id, thread=thread_id, first=first)):
        raise threads.not_found()
    uses = execute(session, _USES, thread=thread_id, last=first) if first else ()
    return found, [Use(server, tool, attached and json.loads(attached)) for server, tool, attached in uses]


@reading
def up_to(session: Session, user_id: str, run_id: str) -> list[RunRecord]:
    """The run's thread, ending with it."""
    last = of_run(session, user_id, run_id)
    return [*_before(session, user=user_id, thread=last.run.thread_id, last=last.run.number or 0), last]


def of_step(session: Session, step: StepRow) -> RunRecord:
    """Its run with this step alone: all that an approver may see of another's."""
    return RunRecord(session.get_one(RunRow, step.run_id), [], [step])


@reading
def last_notice(session: Session, thread_id: str) -> str | None:
    notices = select(MessageRow.text).join(RunRow).where(RunRow.thread_id == thread_id, MessageRow.role == "notice")
    notices = notices.where(col(RunRow.number).is_not(None))
    return session.exec(notices.order_by(col(RunRow.number).desc(), col(MessageRow.seq).desc())).first()
