"""Stores the question that a step waits on, and carries its answer to that step."""

from sqlmodel import Session, col, select, update

from glassdesk.core.context import RunContext
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.store import runs, steps
from glassdesk.store.tables.runs import QuestionRow, StepRow


def ask(session: Session, seq: int, ctx: RunContext, step_id: str, question: Question) -> StepRow:
    step = steps.touch(session, seq, ctx, step_id)
    step.status = "waiting"
    step.question = question.model_dump()
    if question.kind in ("secrets", "sign_in"):  # the server has not let the call in
        step.may_have_written = False
    session.add(QuestionRow(id=question.id, step_id=step_id, user_id=ctx.user.id))
    return step


def close(session: Session, seq: int, ctx: RunContext, step_id: str) -> StepRow:
    step = steps.touch(session, seq, ctx, step_id)
    step.status = "running"
    steps.drop_question(session, step)
    return step


def step_of(session: Session, user_id: str, question_id: str) -> StepRow:
    row = session.get(QuestionRow, question_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such question: it may have been answered, or have lapsed."))
    return session.get_one(StepRow, row.step_id)


def answer(session: Session, user_id: str, question_id: str, sealed: str) -> StepRow:
    """Stores the answer to a question. If there are several, the first wins."""
    runs.lock_run_of(session, select(QuestionRow.step_id).filter_by(id=question_id))
    step = step_of(session, user_id, question_id)
    unanswered = update(QuestionRow).where(col(QuestionRow.id) == question_id, col(QuestionRow.sealed_answer).is_(None))
    if not session.exec(unanswered.values(sealed_answer=sealed)).rowcount:
        raise Conflict(_("This has been answered already."))
    step.status = "running"
    return step


def find_sealed_answer(session: Session, question_id: str) -> str | None:
    row = session.get(QuestionRow, question_id)
    return row.sealed_answer if row else None
