"""Tracks which replicas are alive. One that has no row here has lost its runs. All times are the database's own."""

from datetime import timedelta

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, delete, func, select, update

from glassdesk.store.tables.runs import IS_OPEN, ReplicaRow, RunRow

LEASE = timedelta(seconds=10)

IS_UNHELD = ~select(ReplicaRow.id).where(ReplicaRow.id == RunRow.holder).exists()


def renew(session: Session) -> dict[str, int]:
    """Renews this process's lease, and returns the epoch of each open run that it holds."""
    own = insert(ReplicaRow).values(id=session.info["process_id"], seen_at=func.now())
    session.exec(own.on_conflict_do_update(index_elements=["id"], set_={"seen_at": func.now()}))
    held = select(RunRow.id, RunRow.epoch).where(IS_OPEN, RunRow.holder == session.info["process_id"])
    return dict(session.exec(held).all())


def give_up(session: Session) -> None:
    """Ends this process's lease at once."""
    session.exec(delete(ReplicaRow).where(col(ReplicaRow.id) == session.info["process_id"]))


def release(session: Session, run_ids: set[str]) -> None:
    """Lets other replicas take over these runs of this process."""
    own = update(RunRow).where(col(RunRow.id).in_(run_ids), col(RunRow.holder) == session.info["process_id"])
    session.exec(own.values(holder=None))


def expire(session: Session) -> tuple[set[str], list[str]]:
    """Deletes the leases that have run out. Returns the replicas that are alive, and the open runs that none holds."""
    too_old = func.now() - LEASE
    # After a restart of the database, each replica first gets a whole lease's time to renew.
    could_renew = func.pg_postmaster_start_time() < too_old
    session.exec(delete(ReplicaRow).where(col(ReplicaRow.seen_at) < too_old, could_renew))
    alive = set(session.exec(select(ReplicaRow.id)))
    return alive, list(session.exec(select(RunRow.id).where(IS_OPEN, IS_UNHELD)))
