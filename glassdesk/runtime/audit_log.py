"""Checking, pruning and erasing the audit log, in batches between which calls go on."""

from datetime import datetime

from glassdesk.core.errors import Conflict
from glassdesk.store import chain
from glassdesk.store.database import Database


async def verify(db: Database) -> int:
    """Returns the id of the last entry."""
    at = await _checked(db, None)
    while not at.is_at_end:
        at = await _checked(db, at)
    return at.id


async def prune(db: Database, before: datetime) -> int:
    """Only what has been found whole, or pruning could hide an alteration."""
    total = 0
    while count := await db.run(chain.prune, before, (await _checked(db, None)).id):
        total += count
    return total


async def erase(db: Database, which: dict[str, str]) -> int:
    total, after = 0, 0
    while ids := await db.run(chain.erase, which, after):
        total, after = total + len(ids), ids[-1]
    return total


async def _checked(db: Database, after: chain.Checked | None) -> chain.Checked:
    if (at := await db.run(chain.check, after)).fault:
        raise Conflict(at.fault)
    return at
