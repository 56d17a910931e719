"""Deletes what is older than the settings keep."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from glassdesk.runtime.feature import Cleanup
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now

log = logging.getLogger(__name__)


def is_wanted(cleanups: Sequence[Cleanup]) -> bool:
    return any(cleanup.keep_days for cleanup in cleanups)


async def apply(cleanups: Sequence[Cleanup]) -> None:
    """Runs each cleanup whose setting limits how long its data is kept."""
    removed = dict.fromkeys((cleanup.name for cleanup in cleanups), 0)
    for cleanup in cleanups:
        if cleanup.keep_days:
            removed[cleanup.name] = await cleanup.remove_older(now() - timedelta(days=cleanup.keep_days))
    if any(removed.values()):
        log.info("Old data deleted", extra=removed)


def in_batches(db: Database, remove_batch: Callable[[Session, datetime], int]) -> Callable[[datetime], Awaitable[int]]:
    """Makes a cleanup's function from a query. Each batch is a transaction of its own, so chats go on meanwhile."""

    async def remove_older(time: datetime) -> int:
        total = 0
        while count := await db.run(remove_batch, time):
            total += count
        return total

    return remove_older
