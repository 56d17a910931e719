"""A step's life. A tool call's beginning and end are committed together with their audit entries."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, select, update

from glassdesk.core.context import RunContext
from glassdesk.core.errors import Conflict, LimitReached, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import OPEN, SUCCEEDED, Outcome, StepKind, Verdict
from glassdesk.store import files, limits, runs, servers
from glassdesk.store.audit import calls
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.files import FileRow
from glassdesk.store.tables.inspection import ExchangeRow
from glassdesk.store.tables.runs import ApprovalRow, QuestionRow, RunRow, StepRow

MAX_STEPS = 1000

_SUCCEEDED = (StepRow.kind == "tool", col(StepRow.status).in_(SUCCEEDED))
_BY_ID = select(StepRow).where(StepRow.id == bindparam("step"))
_SEALED = select(StepRow.sealed_arguments).where(StepRow.id == bindparam("step"))


def unfinished(session: Session, run_id: str) -> list[StepRow]:
    steps = select(StepRow).where(StepRow.run_id == run_id, col(StepRow.status).in_(OPEN))
    return list(session.exec(steps.order_by(col(StepRow.seq))))


def begin(session: Session, seq: int, ctx: RunContext, step: StepRow) -> StepRow:
    runs.hold(session, ctx)
    if step.parent_id:
        _check_room(session, ctx, step)
    step.seq = step.changed_seq = seq
    step.began_at = now()
    statements.add(session, step)
    if step.kind == "tool":
        calls.append(session, "intent", step)
    return step


def begin_own(
    session: Session, seq: int, ctx: RunContext, /, id: str, kind: StepKind, tool: str, **more: str
) -> StepRow:
    """One that is no tool call, and so has no arguments."""
    columns: dict[str, Any] = {"server": "", "sealed_arguments": session.info["vault"].seal({}), **more}
    return begin(session, seq, ctx, StepRow(id=id, run_id=ctx.run_id, kind=kind, tool=tool, arguments={}, **columns))


def _check_room(session: Session, ctx: RunContext, step: StepRow) -> None:
    kinds = select(StepRow.kind, func.count()).where(StepRow.run_id == ctx.run_id).group_by(col(StepRow.kind))
    counts = dict(session.exec(kinds).all())
    if step.kind == "tool" and counts.get("tool", 0) >= ctx.max_tool_calls:
        raise too_many_calls(ctx)
    if sum(counts.values()) >= MAX_STEPS:
        raise LimitReached(_("This needs more than %(n)d steps, so it was stopped.", n=MAX_STEPS))


def too_many_calls(ctx: RunContext) -> LimitReached:
    return LimitReached(
        _("This needs more than %(n)d tool calls, so it was stopped: ask for less at a time.", n=ctx.max_tool_calls)
    )


def replayed(session: Session, step_id: str, server: str, tool: str) -> StepRow | None:
    """The step that stood at this place before a restart."""
    if (step := session.get(StepRow, step_id)) and (step.server, step.tool) != (server, tool):
        raise Conflict(_("This workflow has changed since it began, so it was stopped: check its steps."))
    return step


def sealed_arguments(session: Session, step_id: str) -> str:
    return str(statements.execute(session, _SEALED, step=step_id).scalar_one())


def touch(session: Session, seq: int, ctx: RunContext, step_id: str) -> StepRow:
    """Marks the step as changed at `seq`."""
    runs.hold(session, ctx)
    step = session.get_one(StepRow, step_id)
    step.changed_seq = seq
    return step


def note(session: Session, seq: int, ctx: RunContext, step_id: str, log: list[str], progress: float | None) -> StepRow:
    step = touch(session, seq, ctx, step_id)
    step.log, step.progress = log, progress
    return step


def restate(session: Session, seq: int, ctx: RunContext, step_id: str, columns: dict[str, Any]) -> StepRow:
    """Puts converted arguments in the place of those that the call came with."""
    return touch(session, seq, ctx, step_id).sqlmodel_update(columns)


def drop_question(session: Session, step: StepRow) -> None:
    if step.question:
        step.question = None
        session.exec(delete(QuestionRow).where(col(QuestionRow.step_id) == step.id))


def mark_sent(session: Session, ctx: RunContext, step_id: str, verdict: Verdict) -> None:
    runs.hold(session, ctx)
    step = session.get_one(StepRow, step_id)
    step.may_have_written, step.decision, step.rule = True, verdict.policy, verdict.rule
    servers.revise(session, step.server)


def end(session: Session, seq: int, ctx: RunContext, step_id: str, outcome: Outcome) -> StepRow:
    runs.hold(session, ctx)
    step = StepRow(**(before := statements.execute(session, _BY_ID, step=step_id).mappings().one()))
    step.status, step.result, step.duration_ms = outcome.status, outcome.result, outcome.duration_ms
    step.changed_seq, step.ended_at = seq, now()
    if outcome.exchange:
        statements.add(session, ExchangeRow(step_id=step_id, messages=list(outcome.exchange)))
    step.files = [files.add(session, ctx.user.id, step_id, file).model_dump() for file in outcome.files]
    step.links, step.untrusted = [asdict(link) for link in outcome.links], outcome.untrusted
    if outcome.verdict:
        step.decision, step.rule = outcome.verdict.policy, outcome.verdict.rule
    if step.may_have_written:  # a read that overlapped it may have been cached
        servers.revise(session, step.server)
    step.may_have_written &= (outcome.status != "error" or outcome.tool_ran) and not outcome.changed_nothing
    drop_question(session, step)
    statements.change(session, StepRow, step_id, **{n: vars(step)[n] for n in before if vars(step)[n] != before[n]})
    if step.approval:
        undecided = update(ApprovalRow).where(col(ApprovalRow.step_id) == step_id, col(ApprovalRow.decision).is_(None))
        session.exec(undecided.values(decision="lapse", decided_at=now()))
    if step.kind == "tool":
        if not step.may_have_written and step.status not in ("ok", "cached"):
            limits.give_back(session, step_id)
        elif step.status == "error":
            limits.note_doubtful(session, ctx.user.id, step)
        calls.append(session, "outcome", step)
    return step


@reading
def result_in(session: Session, thread_id: str, call_id: str, file_name: str) -> tuple[StepRow, bytes | None]:
    """The step that a model knows by the end of its id, and its last file, if that has the given name."""
    steps = select(StepRow).join(RunRow).where(RunRow.thread_id == thread_id, col(RunRow.number).is_not(None))
    steps = steps.where(StepRow.kind == "tool", col(StepRow.id).endswith(call_id, autoescape=True))
    if len(call_id) < 9 or (step := session.exec(steps).first()) is None:
        raise NotFound(_("This chat has no result with that id."))
    last = [file["id"] for file in step.files[-1:] if file["name"] == file_name]
    return step, session.get_one(FileRow, last[0]).content if last else None


@reading
def succeeded(session: Session, user_id: str, step_id: str) -> StepRow:
    """One of the user's, by its id or the end of that."""
    steps = select(StepRow).join(RunRow).where(RunRow.user_id == user_id, *_SUCCEEDED)
    step = session.exec(steps.where(col(StepRow.id).endswith(step_id, autoescape=True))).first()
    if len(step_id) < 9 or step is None:
        raise NotFound(_("There is no result with the id %(id)s.", id=step_id))
    return step


@reading
def latest_succeeded(session: Session, thread_id: str) -> list[StepRow]:
    steps = (
        select(StepRow).join(RunRow).where(RunRow.thread_id == thread_id, col(RunRow.number).is_not(None), *_SUCCEEDED)
    )
    return list(session.exec(steps.order_by(col(RunRow.number).desc(), col(StepRow.seq).desc()).limit(40)))
