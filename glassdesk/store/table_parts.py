"""Stores the rows of a large table in parts, so that no more than one part has to be in memory."""

from sqlmodel import Session, col, delete, select

from glassdesk.core.context import RunContext
from glassdesk.store import runs
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.runs import TablePartRow


def add(session: Session, ctx: RunContext, step_id: str, number: int, content: bytes) -> None:
    """Stores a part. The first one replaces all that the step stored before a restart."""
    runs.hold(session, ctx)
    if number == 0:
        remove(session, ctx, step_id)
    session.add(TablePartRow(step_id=step_id, number=number, user_id=ctx.user.id, content=content))


def remove(session: Session, ctx: RunContext, step_id: str) -> None:
    runs.hold(session, ctx)
    session.exec(delete(TablePartRow).where(col(TablePartRow.step_id) == step_id))


@reading
def find(session: Session, user_id: str, step_id: str, number: int) -> bytes | None:
    return session.exec(select(TablePartRow.content).filter_by(user_id=user_id, step_id=step_id, number=number)).first()
