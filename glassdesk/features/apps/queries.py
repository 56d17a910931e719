"""Finds the step that shows an app."""

from sqlmodel import Session, col, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.runs import RunRow, StepRow


@reading
def get_opening_step(session: Session, user_id: str, step_id: str) -> tuple[Step, str]:
    """Returns one of the user's steps that shows an app, and the id of its thread."""
    steps = select(StepRow, RunRow.thread_id).join(RunRow).where(StepRow.id == step_id, StepRow.kind == "tool")
    found = session.exec(steps.where(RunRow.user_id == user_id, col(RunRow.number).is_not(None))).first()
    if found:
        row, thread_id = found
        step = Step.model_validate(row)
        if step.opens_app:
            return step, thread_id
    raise no_such_app_error()


def no_such_app_error() -> NotFound:
    return NotFound(_("This chat has no such app: reload the page."))
