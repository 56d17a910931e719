"""Verifies, prunes and erases the audit log. It works in batches, so that tool calls can go on in between."""

import logging
from datetime import datetime

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Conflict, Invalid, SetupError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.audit import trimming, verifying
from glassdesk.features.audit.verifying import VerifiedSoFar
from glassdesk.store.audit import chain, gaps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now

MAX_BREAKS = 1000

log = logging.getLogger(__name__)


async def verify(db: Database) -> int:
    """Checks the whole log, and returns the id of its last entry. Raises `Conflict` at the first fault."""
    progress = await _check_batch(db, None)
    while not progress.is_at_end:
        progress = await _check_batch(db, progress)
    if gap := await db.run(verifying.find_gap):
        raise Conflict(str(gap))
    return progress.id


async def acknowledge(db: Database, reason: str) -> str:
    """Accepts the log's faults as they stand, so that any later one shows again. Returns the first of them."""
    if not reason.strip():
        raise Invalid(_("Give the reason: it is kept in the audit log."))
    if await db.run(verifying.is_under_another_key):
        raise SetupError(
            _(
                "The audit log was signed with another secret key: set GLASSDESK_SECRET_KEY to that. "
                "If it is lost for good, delete %(file)s and try again.",
                file=db.mark_file.path,
            )
        )
    try:
        await verify(db)
    except Conflict as error:
        fault = str(error)
    else:
        raise Conflict(_("The audit log verifies, so there is nothing to acknowledge."))

    # After this entry, a fault at the log's end is a break before an entry, like any other.
    await db.run(chain.record, "audit.fault", "", after={"fault": fault})
    breaks, last_id = await _find_breaks(db)
    facts = {"reason": as_storable(reason), "up_to_entry": last_id, "breaks": breaks, "at": now().isoformat()}
    await db.run(chain.record, gaps.ACKNOWLEDGE, "", after=facts)
    return fault


async def prune(db: Database, before: datetime) -> int:
    """Deletes the entries that are older than `before`, and returns how many those were.

    It deletes only what has been found whole, since pruning could otherwise hide an alteration.
    """
    before = min(before, now())  # so the entry that records this very pruning is kept
    total = 0
    while True:
        checked = await _check_batch(db, None)
        count = await db.run(trimming.prune, before, checked.id, is_first=not total)
        if not count:
            return total
        total += count


async def prune_if_whole(db: Database, before: datetime) -> int:
    """Prunes for the retention setting. If the log has a fault, that is logged, and the other cleanups go on."""
    try:
        return await prune(db, before)
    except Conflict as error:
        log.error("The audit log was not pruned: %s", error)
        return 0


async def erase(db: Database, which: dict[str, str]) -> int:
    """Erases the arguments and result of each entry whose columns have these values, and returns how many it erased."""
    total = 0
    last_id = 0
    while ids := await db.run(trimming.erase, which, last_id):
        total += len(ids)
        last_id = ids[-1]
    return total


async def _check_batch(db: Database, after: VerifiedSoFar | None) -> VerifiedSoFar:
    progress = await db.run(verifying.check_batch, after)
    if progress.fault:
        raise Conflict(progress.fault)
    return progress


async def _find_breaks(db: Database) -> tuple[dict[int, str], int]:
    """Returns the fingerprint of each break by its entry, and the id of the last entry."""
    breaks: dict[int, str] = {}
    progress = await db.run(verifying.check_batch)
    while not progress.is_at_end:
        if progress.broken:
            breaks[progress.broken.id] = progress.broken.fingerprint
            progress = VerifiedSoFar(progress.broken.id, progress.broken.link)
        elif progress.fault:
            raise Conflict(progress.fault)
        if len(breaks) > MAX_BREAKS:
            raise TooLarge(_("More than %(n)d entries were altered: restore a backup instead.", n=MAX_BREAKS))
        progress = await db.run(verifying.check_batch, progress)
    return breaks, progress.id
