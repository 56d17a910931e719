"""Stores admins' corrections, and the proofs that writes have given."""

from collections.abc import Collection

from sqlmodel import Session, col, delete, select

from glassdesk.features.changes.readers.definitions import ReaderCorrection
from glassdesk.store import servers
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.gate import ServerRow
from glassdesk.store.tables.readers import ProofRow, ReaderRow


@reading
def get_correction(session: Session, server: str, tool: str) -> ReaderCorrection:
    row = session.get(ReaderRow, (server, tool))
    return ReaderCorrection.model_validate(row.correction if row else {})


def change_correction(session: Session, server: str, tool: str, changes: dict[str, object]) -> None:
    lock(session, "policy")
    servers.get_by_name(session, server)
    changed = get_correction(session, server, tool).model_copy(update=changes)
    stored = changed.model_dump(exclude_defaults=True)
    row = session.get(ReaderRow, (server, tool))
    if stored:
        session.merge(ReaderRow(server=server, tool=tool, correction=stored))
    elif row:
        session.delete(row)


@reading
def list_proofs(session: Session, server: str, tool: str, pairing: str) -> frozenset[str]:
    query = select(ProofRow.proof).where(ProofRow.server == server, ProofRow.tool == tool, ProofRow.pairing == pairing)
    return frozenset(session.exec(query))


def change_proofs(
    session: Session, server: str, tool: str, pairing: str, proved: Collection[str], refuted: Collection[str]
) -> frozenset[str]:
    """Adds and withdraws proofs, and returns those that stand."""
    lock(session, "proofs")
    if session.get(ServerRow, server) is None:  # it was removed during the write
        return frozenset()
    own = (col(ProofRow.server) == server, col(ProofRow.tool) == tool, col(ProofRow.pairing) == pairing)
    session.exec(delete(ProofRow).where(*own, col(ProofRow.proof).in_(refuted)))
    known = list_proofs(session, server, tool, pairing)
    for proof in set(proved) - known:
        session.add(ProofRow(server=server, tool=tool, pairing=pairing, proof=proof))
    return known.union(proved)
