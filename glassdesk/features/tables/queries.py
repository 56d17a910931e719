"""Finds a user's step, and the reads that it made."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import String, cast
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, func, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import reading
from glassdesk.store.records import UNLISTED
from glassdesk.store.tables.runs import RunRow, StepRow

# So much is read of a call's arguments, and of its result.
GLANCE_LENGTH = 600


@reading
def get_owned_step(session: Session, user_id: str, step_id: str) -> StepRow:
    steps = select(StepRow).join(RunRow).where(RunRow.user_id == user_id, StepRow.id == step_id)
    step = session.exec(steps.where(StepRow.kind == "tool")).first()
    if step is None:
        raise NotFound(_("There is no result with the id %(id)s.", id=step_id))
    return step


@reading
def list_nested_reads(session: Session, step: StepRow) -> Sequence[Any]:
    """Lists the step's unlisted reads, in the order in which they began."""
    reads = select_columns(
        col(StepRow.server),
        col(StepRow.tool),
        col(StepRow.status),
        col(StepRow.duration_ms),
        func.substr(cast(StepRow.arguments, String), 1, GLANCE_LENGTH).label("arguments"),
        func.substr(StepRow.result, 1, GLANCE_LENGTH).label("result"),
    ).filter_by(run_id=step.run_id, parent_id=step.id, kind=UNLISTED)
    return session.connection().execute(reads.order_by(col(StepRow.began_at), col(StepRow.id))).all()
