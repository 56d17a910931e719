"""Checks the audit log's chain, link by link, and its end against the mark outside the database."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from glassdesk.core.i18n import _
from glassdesk.store.audit import chain, gaps, setup_log
from glassdesk.store.audit.mark_check import find_unrecorded_gap
from glassdesk.store.audit.marks import ALTERED
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import AuditEndsRow, AuditRow


@dataclass(frozen=True)
class Break:
    """A break is an entry that does not follow from the one before it."""

    id: int
    link: str
    fingerprint: str  # covers both entries as they stand, so that acknowledging this break excuses no other


@dataclass(frozen=True)
class VerifiedSoFar:
    """This says up to which entry the chain has been found whole, and what stopped the check there."""

    id: int
    link: str
    fault: str = ""
    broken: Break | None = None
    is_at_end: bool = False


@reading
def check_batch(session: Session, after: VerifiedSoFar | None = None) -> VerifiedSoFar:
    """Checks one batch, so that calls go on while a long log is checked."""
    ends = chain.ends_of(session)
    progress = after or VerifiedSoFar(ends.pruned_id, ends.pruned_link)
    # Entries are loaded one by one, since a column that was altered may no longer be of its type.
    later = select(AuditRow.id)
    if after:
        later = later.where(col(AuditRow.id) > progress.id)
    ids = session.exec(later.order_by(col(AuditRow.id)).limit(chain.BATCH)).all()
    for id in ids:
        link = _verify_link(session, id, progress)
        if link is None:
            broken = _describe_break(session, id, progress)
            if not _is_acknowledged(session, broken):
                return VerifiedSoFar(progress.id, progress.link, _describe_fault(session, ends, id, progress), broken)
            link = broken.link
        progress = VerifiedSoFar(id, link)
    if len(ids) == chain.BATCH:
        return progress
    if progress.id < ends.last_id:
        return VerifiedSoFar(progress.id, progress.link, _("Entry %(id)d is missing.", id=progress.id + 1))
    if not chain.is_signed(session, ends) or progress.link != ends.last_link:
        fault = _(
            "The mark of the log's end was altered: entry %(id)d and later ones may be missing.", id=progress.id + 1
        )
        return VerifiedSoFar(progress.id, progress.link, fault)
    return VerifiedSoFar(progress.id, progress.link, is_at_end=True)


@reading
def find_gap(session: Session) -> gaps.Gap | None:
    """Returns a gap that nobody has acknowledged, whether or not the log has recorded it yet."""
    return find_unrecorded_gap(session) or find_unacknowledged_gap(session)


@reading
def find_unacknowledged_gap(session: Session) -> gaps.Gap | None:
    """Returns the first gap that the log has recorded, and that nobody has acknowledged."""
    covered = [facts.get("up_to_entry", 0) for _id, facts in setup_log.read_facts(session, gaps.ACKNOWLEDGE)]
    for id, facts in setup_log.read_facts(session, gaps.GAP):
        if id > max(covered, default=0):
            return gaps.Gap(facts.get("had_reached"))
    return None


@reading
def is_under_another_key(session: Session) -> bool:
    """Says whether both the ends and the mark lack our signature, which no edit of the database brings about."""
    return session.info["mark_file"].read() == ALTERED and not chain.is_signed(session, chain.ends_of(session))


def _verify_link(session: Session, id: int, before: VerifiedSoFar) -> str | None:
    """Returns the entry's link if the entry is intact and follows from the one before it, and otherwise None."""
    try:
        entry = session.get_one(AuditRow, id)
        is_linked = id == before.id + 1 and entry.link == chain.link_of(session, before.link, entry)
        if is_linked and _has_its_payload(session, entry):
            return entry.link
    except (ValueError, TypeError):
        return None
    return None


def _has_its_payload(session: Session, entry: AuditRow) -> bool:
    """Says whether the entry's arguments and result are as they were signed, or were properly erased."""
    is_erased = (entry.arguments, entry.result, entry.salt) == ({}, None, chain.erasure_of(session, entry))
    return is_erased or entry.digest == chain.digest_of(entry)


def _describe_break(session: Session, id: int, before: VerifiedSoFar) -> Break:
    link = str(session.exec(select(AuditRow.link).filter_by(id=id)).one())
    try:
        entry = session.get_one(AuditRow, id)
        payload = "whole" if _has_its_payload(session, entry) else chain.digest_of(entry)
        content = [chain.link_of(session, before.link, entry), payload]
    except (ValueError, TypeError):
        content = ["unreadable"]
    return Break(id, link, chain.sign(session, "break", before.id, id, link, content)[:32])


def _is_acknowledged(session: Session, broken: Break) -> bool:
    acknowledgements = setup_log.read_facts(session, gaps.ACKNOWLEDGE)
    return any(facts.get("breaks", {}).get(str(broken.id)) == broken.fingerprint for _id, facts in acknowledgements)


def _describe_fault(session: Session, ends: AuditEndsRow, id: int, before: VerifiedSoFar) -> str:
    if id > before.id + 1:
        return _("Entry %(id)d is missing.", id=before.id + 1)
    if id == ends.pruned_id + 1 and not chain.is_signed(session, ends):
        return _("Entry %(id)d was altered, or this is not the secret key that it was signed with.", id=id)
    return _("Entry %(id)d was altered.", id=id)
