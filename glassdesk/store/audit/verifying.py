"""Checks the audit log's chain, link by link, and its end against the mark outside the database."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from glassdesk.core.i18n import _
from glassdesk.store.audit import chain, gaps, setup_log
from glassdesk.store.audit.marks import ALTERED
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import AuditEndsRow, AuditRow


@dataclass(frozen=True)
class Break:
    """An entry that does not follow from the one before it."""

    id: int
    link: str
    fingerprint: str  # of the two as they stand, so that acknowledging this break covers no other


@dataclass(frozen=True)
class Checked:
    """How far the chain has been found whole."""

    id: int
    link: str
    fault: str = ""
    broken: Break | None = None
    is_at_end: bool = False


@reading
def check(session: Session, after: Checked | None = None) -> Checked:
    """Checks one batch, so that calls go on while a long log is checked."""
    ends = chain.ends_of(session)
    at = after or Checked(ends.pruned_id, ends.pruned_link)
    # Entries are loaded one by one, since a column that was altered may no longer be of its type.
    later = select(AuditRow.id).where(col(AuditRow.id) > at.id) if after else select(AuditRow.id)
    ids = session.exec(later.order_by(col(AuditRow.id)).limit(chain.BATCH)).all()
    for id in ids:
        link = _verified_link(session, id, at)
        if link is None:
            broken = _break_at(session, id, at)
            if not _is_acknowledged(session, broken):
                return Checked(at.id, at.link, _fault_at(session, ends, id, at), broken)
            link = broken.link
        at = Checked(id, link)
    if len(ids) == chain.BATCH:
        return at
    if at.id < ends.last_id:
        return Checked(at.id, at.link, _("Entry %(id)d is missing.", id=at.id + 1))
    if not chain.is_signed(session, ends) or at.link != ends.last_link:
        fault = _("The mark of the log's end was altered: entry %(id)d and later ones may be missing.", id=at.id + 1)
        return Checked(at.id, at.link, fault)
    return Checked(at.id, at.link, is_at_end=True)


@reading
def gap(session: Session) -> gaps.Gap | None:
    """Returns a gap that nobody has acknowledged, be it recorded already or not."""
    return unrecorded_gap(session) or gaps.unacknowledged(session)


@reading
def unrecorded_gap(session: Session) -> gaps.Gap | None:
    mark = session.info["mark_file"].read()  # before the first query, which fixes the moment that all of them see
    return gaps.find(session, chain.ends_of(session), mark)


@reading
def is_under_another_key(session: Session) -> bool:
    """Says whether both the ends and the mark lack our signature, which no edit of the database brings about."""
    return session.info["mark_file"].read() == ALTERED and not chain.is_signed(session, chain.ends_of(session))


def _verified_link(session: Session, id: int, before: Checked) -> str | None:
    try:
        entry = session.get_one(AuditRow, id)
        is_linked = id == before.id + 1 and entry.link == chain.link_of(session, before.link, entry)
        return entry.link if is_linked and _has_its_payload(session, entry) else None
    except (ValueError, TypeError):
        return None


def _has_its_payload(session: Session, entry: AuditRow) -> bool:
    is_erased = (entry.arguments, entry.result, entry.salt) == ({}, None, chain.erasure_of(session, entry))
    return is_erased or entry.digest == chain.digest_of(entry)


def _break_at(session: Session, id: int, before: Checked) -> Break:
    link = str(session.exec(select(AuditRow.link).filter_by(id=id)).one())
    try:
        entry = session.get_one(AuditRow, id)
        payload = "whole" if _has_its_payload(session, entry) else chain.digest_of(entry)
        content = [chain.link_of(session, before.link, entry), payload]
    except (ValueError, TypeError):
        content = ["unreadable"]
    return Break(id, link, chain.sign(session, "break", before.id, id, link, content)[:32])


def _is_acknowledged(session: Session, broken: Break) -> bool:
    acknowledgements = setup_log.sealed_facts(session, gaps.ACKNOWLEDGE)
    return any(facts.get("breaks", {}).get(str(broken.id)) == broken.fingerprint for _id, facts in acknowledgements)


def _fault_at(session: Session, ends: AuditEndsRow, id: int, before: Checked) -> str:
    if id > before.id + 1:
        return _("Entry %(id)d is missing.", id=before.id + 1)
    if id == ends.pruned_id + 1 and not chain.is_signed(session, ends):
        return _("Entry %(id)d was altered, or this is not the secret key that it was signed with.", id=id)
    return _("Entry %(id)d was altered.", id=id)
