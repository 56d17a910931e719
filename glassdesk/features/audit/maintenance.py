"""Checking, pruning and erasing the audit log, in batches between which calls go on."""

import logging
from datetime import datetime

from glassdesk.core.cleaning import storable
from glassdesk.core.errors import Conflict, Invalid, SetupError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.audit import trimming
from glassdesk.store.audit import chain, gaps, verifying
from glassdesk.store.audit.verifying import Checked
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now

MOST_BREAKS = 1000

log = logging.getLogger(__name__)


async def verify(db: Database) -> int:
    """Returns the id of the last entry."""
    at = await _checked(db, None)
    while not at.is_at_end:
        at = await _checked(db, at)
    if gap := await db.run(verifying.gap):
        raise Conflict(str(gap))
    return at.id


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
    facts = {"reason": storable(reason), "up_to_entry": last_id, "breaks": breaks, "at": now().isoformat()}
    await db.run(chain.record, gaps.ACKNOWLEDGE, "", after=facts)
    return fault


async def prune(db: Database, before: datetime) -> int:
    """Only what has been found whole, or pruning could hide an alteration."""
    before, total = min(before, now()), 0  # which keeps the entry of this very pruning
    while count := await db.run(trimming.prune, before, (await _checked(db, None)).id, is_first=not total):
        total += count
    return total


async def prune_if_whole(db: Database, before: datetime) -> int:
    """Prunes for the retention setting. If the log has a fault, that is logged, and the other cleanups go on."""
    try:
        return await prune(db, before)
    except Conflict as error:
        log.error("The audit log was not pruned: %s", error)
        return 0


async def erase(db: Database, which: dict[str, str]) -> int:
    total, after = 0, 0
    while ids := await db.run(trimming.erase, which, after):
        total, after = total + len(ids), ids[-1]
    return total


async def _checked(db: Database, after: Checked | None) -> Checked:
    if (at := await db.run(verifying.check, after)).fault:
        raise Conflict(at.fault)
    return at


async def _find_breaks(db: Database) -> tuple[dict[int, str], int]:
    """Returns the fingerprint of each break by its entry, and the id of the last entry."""
    breaks: dict[int, str] = {}
    at = await db.run(verifying.check)
    while not at.is_at_end:
        if at.broken:
            breaks[at.broken.id] = at.broken.fingerprint
            at = Checked(at.broken.id, at.broken.link)
        elif at.fault:
            raise Conflict(at.fault)
        if len(breaks) > MOST_BREAKS:
            raise TooLarge(_("More than %(n)d entries were altered: restore a backup instead.", n=MOST_BREAKS))
        at = await db.run(verifying.check, at)
    return breaks, at.id
