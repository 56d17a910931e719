"""Finds what stands behind a waiting call: the schedule that began its run, and its chat."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, select

from glassdesk.core.users import User
from glassdesk.features.inbox.service import WaitingCall
from glassdesk.features.schedules.service import Schedules
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import RunRow


@dataclass(frozen=True)
class CardSource:
    schedule: str | None
    thread_id: str | None  # Only the user who asked can open the chat.


@dataclass(frozen=True)
class CardSources:
    db: Database
    schedules: Schedules

    async def describe(self, user: User, calls: Sequence[WaitingCall]) -> dict[str, CardSource]:
        """Describes calls that the user may decide, by the ids of their steps."""
        names = await self.schedules.find_names_for_runs([call.row.run_id for call in calls])
        sources = {}
        for call in calls:
            thread_id = None
            if call.requester == user.name:
                thread_id = await self.db.run(_find_thread_id, call.row.run_id)
            sources[call.step.id] = CardSource(names.get(call.row.run_id), thread_id)
        return sources


def _find_thread_id(session: Session, run_id: str) -> str | None:
    return session.exec(select(RunRow.thread_id).where(RunRow.id == run_id)).first()
