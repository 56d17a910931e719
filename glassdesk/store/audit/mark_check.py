"""Compares the audit log with its mark outside the database, without writing to either."""

from sqlmodel import Session

from glassdesk.store.audit import chain, gaps
from glassdesk.store.db.transactions import reading


@reading
def find_unrecorded_gap(session: Session) -> gaps.Gap | None:
    """Returns the gap that the mark shows, which the log's next entry would record."""
    # The mark is read before the first query, since that query fixes the moment that all later ones see.
    mark = session.info["mark_file"].read()
    return gaps.find(session, chain.ends_of(session), mark)
