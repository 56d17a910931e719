"""Reads runs back whole. The model's history, the page and the API all start from these."""

import json
import typing
from collections.abc import Iterator, Sequence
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
from glassdesk.core.steps import Step, StepKind, StepStatus
from glassdesk.core.tools import Arguments
from glassdesk.store import threads
from glassdesk.store.db.statements import execute
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow

# A read that a running call has made is stored with this kind. No record holds it, so no `Step` has this kind.
UNLISTED = typing.cast(StepKind, "read")

_CHANGES: dict[StepStatus, StepChange] = {"running": "step_changed", "waiting": "person_needed"}


class Use(NamedTuple):
    """A use is a call of a tool in a thread."""

    server: str
    tool: str
    attached: Arguments | None  # its arguments, if the call read what came with a message


@dataclass
class RunRecord:
    run: RunRow
    messages: list[MessageRow] = field(default_factory=list)
    steps: list[StepRow] = field(default_factory=list)

    @property
    def tool_steps(self) -> list[StepRow]:
        """Returns the tool calls, except those inside a workflow, of which a model knows only the result."""
        return [step for step in self.steps if step.kind == "tool" and not step.parent_id]

    @property
    def attached(self) -> list[StepRow]:
        """Returns the steps that read what came with the user's message."""
        return [step for step in self.tool_steps if step.message_id == self.messages[0].id]

    @property
    def chosen_steps(self) -> list[StepRow]:
        """Returns the tool calls that did not come with the user's message."""
        return [step for step in self.tool_steps if step.message_id != self.messages[0].id]

    @property
    def uses(self) -> list[Use]:
        user_message_id = self.messages[0].id
        uses = []
        for step in self.tool_steps:
            attached = step.arguments if step.message_id == user_message_id else None
            uses.append(Use(step.server, step.tool, attached))
        return uses

    @property
    def day(self) -> date:
        """Returns the day on which the run was due or began, in its user's time zone, or else in this machine's."""
        if self.run.due_on:
            return self.run.due_on
        zone = ZoneInfo(self.run.timezone) if self.run.timezone else None
        return self.run.created_at.astimezone(zone).date()

    @property
    def sources(self) -> list[StepRow]:
        return list(filter(is_source, self.steps))

    @property
    def answer(self) -> str:
        return next((row.text for row in reversed(self.messages) if row.role == "assistant" and row.text), "")

    def events(self) -> list[Event]:
        """Rebuilds the run's events at their positions: whole messages, and each step's start and last change."""
        events = [message_event(message) for message in self.messages if message.text]
        events += [event for step in self.steps for event in _step_events(step)]
        if self.run.ending:
            events.append(end_event(self.run))
        return sorted(events, key=lambda event: event.seq)


def is_source(step: Step | StepRow) -> bool:
    """Says whether a value can come from this step."""
    return step.kind in ("tool", "memory") and not may_be_model_written(step.server)


def turns_of(thread: Sequence[RunRecord]) -> list[list[RunRecord]]:
    """Groups runs by the message that they answer. A turn has one run, and one more for each regenerated answer."""
    turns: list[list[RunRecord]] = []
    for record in thread:
        if turns and record.run.regenerates:
            turns[-1].append(record)
        else:
            turns.append([record])
    return turns


def end_event(run: RunRow) -> RunEnded:
    assert run.ending
    usage = Usage.model_validate(run)
    figures = [Sourced(**figure) for figure in run.figures]
    return RunEnded(
        run_id=run.id,
        seq=run.end_seq,
        status=run.ending,
        error=run.error,
        usage=usage,
        model=run.answered_by,
        figures=figures,
    )


def message_event(row: MessageRow) -> Event:
    if row.role == "assistant":
        return Text(run_id=row.run_id, seq=row.seq, message_id=row.id, text=row.text)
    kind = "asked" if row.role == "user" else "notice"
    return Said(run_id=row.run_id, seq=row.seq, type=kind, message_id=row.id, text=row.text)


def step_event(row: StepRow) -> StepEvent:
    """Returns the event for the step's latest change."""
    change = "step_started" if row.changed_seq == row.seq else _CHANGES.get(row.status, "step_ended")
    return StepEvent(run_id=row.run_id, seq=row.changed_seq, type=change, step=Step.model_validate(row))


def _step_events(row: StepRow) -> Iterator[StepEvent]:
    if row.changed_seq != row.seq:
        names = {"id", "parent_id", "kind", "server", "tool", "arguments"}
        step = Step(status="running", **row.model_dump(include=names))
        yield StepEvent(run_id=row.run_id, seq=row.seq, type="step_started", step=step)
    yield step_event(row)


class _Loader:
    """A loader reads a user's runs that meet some conditions. Its statements are built once."""

    def __init__(self, *conditions: ColumnElement[bool]) -> None:
        conditions = (*conditions, col(RunRow.user_id) == bindparam("user"))
        self._runs = select(RunRow).where(*conditions).order_by(col(RunRow.number))
        self._messages = select(MessageRow).join(RunRow).where(*conditions).order_by(col(MessageRow.seq))
        listed = select(StepRow).join(RunRow).where(*conditions, StepRow.kind != UNLISTED)
        self._steps = listed.order_by(col(StepRow.seq))

    def __call__(self, session: Session, **values: object) -> list[RunRecord]:
        def rows(statement: Executable) -> MappingResult:
            return execute(session, statement, **values).mappings()

        records = {run["id"]: RunRecord(RunRow(**run)) for run in rows(self._runs)}
        for message in rows(self._messages):
            records[message["run_id"]].messages.append(MessageRow(**message))
        for step in rows(self._steps):
            records[step["run_id"]].steps.append(StepRow(**step))
        return list(records.values())


_IN_THREAD = col(RunRow.thread_id) == bindparam("thread")
_NUMBER = col(RunRow.number)
_load_one = _Loader(col(RunRow.id) == bindparam("run"))
_load_since = _Loader(_IN_THREAD, bindparam("first") <= _NUMBER)
_load_before = _Loader(_IN_THREAD, bindparam("last") > _NUMBER)
_LAST_SUMMARISED = (
    select(_NUMBER).where(_IN_THREAD, _NUMBER > 0, col(RunRow.summary) != "").order_by(_NUMBER.desc()).limit(1)
)
_ARGUMENTS_IF_ATTACHED = case((col(MessageRow.role) == "user", cast(StepRow.arguments, String)))
_USES = (
    select(StepRow.server, StepRow.tool, _ARGUMENTS_IF_ATTACHED.label("attached"))
    .join(RunRow)
    .outerjoin(MessageRow, col(MessageRow.id) == StepRow.message_id)
    .where(_IN_THREAD, bindparam("last") > _NUMBER, StepRow.kind == "tool", col(StepRow.parent_id).is_(None))
    .group_by(StepRow.server, StepRow.tool, "attached")
    .order_by(func.max(_NUMBER))
)


@reading
def load_run(session: Session, user_id: str, run_id: str) -> RunRecord:
    if found := _load_one(session, user=user_id, run=run_id):
        return found[0]
    raise NotFound(_("There is no such run."))


@reading
def load_thread(session: Session, user_id: str, thread_id: str) -> list[RunRecord]:
    if found := _load_since(session, user=user_id, thread=thread_id, first=0):
        return found
    raise threads.not_found_error()


@reading
def list_changes_before_edits(session: Session, user_id: str, thread_id: str) -> dict[str, list[Step]]:
    """Gives the writes of the runs that edits have replaced, by the id of the run that stands in their place."""
    in_thread = (RunRow.thread_id == thread_id, RunRow.user_id == user_id)
    writes = select(StepRow, RunRow.created_at).join(RunRow).where(*in_thread, col(StepRow.may_have_written))
    writes = writes.where(_NUMBER.is_(None)).order_by(col(RunRow.created_at), col(StepRow.seq))
    replaced = session.exec(writes).all()
    if not replaced:
        return {}
    remaining = session.exec(
        select(RunRow.id, RunRow.created_at).where(*in_thread, _NUMBER > 0).order_by(_NUMBER)
    ).all()
    changes: dict[str, list[Step]] = {}
    for row, began in replaced:
        later = [run_id for run_id, created_at in remaining if created_at > began]
        place = later[0] if later else remaining[-1][0]  # replicas' clocks may differ
        # The workflow that it may have been inside has left the thread.
        changes.setdefault(place, []).append(Step.model_validate(row).model_copy(update={"parent_id": None}))
    return changes


@reading
def load_recent(session: Session, user_id: str, thread_id: str) -> tuple[list[RunRecord], list[Use]]:
    """Returns the thread from its last summary on, and the tools that it used before that, the latest last."""
    first = execute(session, _LAST_SUMMARISED, thread=thread_id).scalar() or 0
    records = _load_since(session, user=user_id, thread=thread_id, first=first)
    if not records:
        raise threads.not_found_error()
    if not first:
        return records, []
    uses = execute(session, _USES, thread=thread_id, last=first)
    return records, [Use(server, tool, attached and json.loads(attached)) for server, tool, attached in uses]


@reading
def load_up_to(session: Session, user_id: str, run_id: str) -> list[RunRecord]:
    """Returns the run's thread, up to and including that run."""
    last = load_run(session, user_id, run_id)
    earlier = _load_before(session, user=user_id, thread=last.run.thread_id, last=last.run.number or 0)
    return [*earlier, last]


def load_step(session: Session, step: StepRow) -> RunRecord:
    """Returns the step's run with this step alone, which is all that an approver may see of another user's run."""
    return RunRecord(session.get_one(RunRow, step.run_id), [], [step])


@reading
def find_last_notice(session: Session, thread_id: str) -> str | None:
    notices = select(MessageRow.text).join(RunRow).where(RunRow.thread_id == thread_id, MessageRow.role == "notice")
    notices = notices.where(col(RunRow.number).is_not(None))
    return session.exec(notices.order_by(col(RunRow.number).desc(), col(MessageRow.seq).desc())).first()
