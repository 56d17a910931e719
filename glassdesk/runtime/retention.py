"""Deletes what is older than the settings keep."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlmodel import Session

from glassdesk.core.errors import Conflict
from glassdesk.core.settings import Settings
from glassdesk.features.audit import maintenance
from glassdesk.features.mail import queries as mail_queries
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.store import threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import now

log = logging.getLogger(__name__)


def is_wanted(settings: Settings) -> bool:
    return bool(settings.keep_chats_days or settings.keep_files_days or settings.keep_audit_days)


async def apply(db: Database, settings: Settings) -> None:
    async def remove(query: Callable[[Session, datetime], int], days: float | None) -> int:
        """In batches, so that chats go on meanwhile."""
        total = 0
        while days and (count := await db.run(query, now() - timedelta(days))):
            total += count
        return total

    removed = {
        "chats": await remove(threads.remove_older, settings.keep_chats_days),
        "uploads": await remove(uploads_queries.remove_older, settings.keep_files_days),
        "unsent_mail": await remove(mail_queries.remove_older, settings.keep_files_days),
    }
    if days := settings.keep_audit_days:
        try:
            removed["audit_entries"] = await maintenance.prune(db, now() - timedelta(days))
        except Conflict as error:
            log.error("The audit log was not pruned: %s", error)
    if any(removed.values()):
        log.info("Old data deleted", extra=removed)
