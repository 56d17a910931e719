"""Finds the calls that wait for a user's decision, and those that the user has approved."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from glassdesk.core.steps import Step
from glassdesk.core.users import User
from glassdesk.gate.card_warnings import refresh_card_warnings
from glassdesk.gate.catalogue import Catalogue
from glassdesk.store import approvals, decisions
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import StepRow

APPROVED_SHOWN = 20
APPROVED_WITHIN = timedelta(hours=24)
# After this time the page shows an approved call as running, and keeps it fresh.
WAIT_SECONDS = 3


@dataclass(frozen=True)
class WaitingCall:
    row: StepRow
    step: Step  # the same step, with the warnings on its card brought up to date
    requester: str


@dataclass(frozen=True)
class Inbox:
    db: Database
    catalogue: Catalogue

    async def count_unannounced(self, user: User) -> int:
        """Counts the waiting calls whose card is in no chat that the user has begun."""
        return await self.db.run(approvals.count_unannounced, user)

    async def list_waiting(self, user: User, limit: int, offset: int) -> list[WaitingCall]:
        """Lists the calls that the user may decide, oldest first."""
        pending = await self.db.run(approvals.list_pending, user, limit, offset)
        return [await self._refresh(each) for each in pending]

    async def list_oldest_waiting(self, user: User, limit: int, first_id: str) -> tuple[list[WaitingCall], bool]:
        """Returns the oldest calls that the user may decide, and whether more follow them."""
        pending = await self.db.run(approvals.list_pending, user, limit + 1, first_id=first_id)
        calls = [await self._refresh(each) for each in pending[:limit]]
        return calls, len(pending) > limit

    async def find_waiting_step(self, user: User, approval_id: str) -> Step:
        """Returns the step that waits for an approval, with the warnings on its card brought up to date."""
        row = await self.db.run(decisions.get_waiting_step, user, approval_id)
        return await refresh_card_warnings(row, self.catalogue)

    async def name_deciders(self, user: User, step: Step) -> list[str] | None:
        """Names those for whom the user's own step waits. It returns None if they do not wait for others."""
        if not step.approval or not step.approval.approvers:
            return None
        return await self.db.run(decisions.name_deciders_for_requester, user, step.approval.id)

    async def list_recently_approved(self, user: User) -> list[approvals.Pending]:
        return await self.db.run(decisions.list_approved_since, user, now() - APPROVED_WITHIN, APPROVED_SHOWN)

    async def wait_for_end(self, step: StepRow) -> StepRow:
        """Waits a few seconds for an approved step to end, and returns it as it then is.

        It polls the database, since the run may be another user's, and in another replica.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while step.status == "running":
                    await asyncio.sleep(0.05)
                    latest = await self.db.run(decisions.find_step, step.id)
                    if latest is None:  # its chat has been deleted
                        break
                    step = latest
        return step

    async def _refresh(self, pending: approvals.Pending) -> WaitingCall:
        return WaitingCall(pending.step, await refresh_card_warnings(pending.step, self.catalogue), pending.requester)
