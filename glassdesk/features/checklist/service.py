"""Reads from the set-up which of a new admin's tasks are done. No tick is stored."""

from dataclasses import dataclass
from typing import NamedTuple

from glassdesk.core.concurrency import Signal
from glassdesk.core.settings import Settings
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.inference.models import Models
from glassdesk.runtime.accounts import Accounts
from glassdesk.store import preferences, samples
from glassdesk.store.db.database import Database
from glassdesk.toolbox.toolbox import Toolbox

PREFERENCE = "checklist"
PUT_AWAY = "put away"


class Ticks(NamedTuple):
    model: bool
    server: bool
    users: bool
    rules: bool
    mail: bool
    samples_removed: bool


class Progress(NamedTuple):
    done: int
    total: int


@dataclass(frozen=True)
class Checklist:
    db: Database
    settings: Settings
    models: Models
    toolbox: Toolbox
    accounts: Accounts
    policy_admin: PolicyAdmin
    changes: Signal

    async def read_ticks(self) -> Ticks:
        has_colleagues = len(await self.accounts.listing(limit=2)) > 1
        has_samples = self.settings.demo and await self.db.run(samples.is_present)
        return Ticks(
            model=self.models.embedded is None,
            server=self._has_own_server(),
            users=has_colleagues or self.settings.oidc_issuer is not None,
            rules=bool(await self.policy_admin.list_rules()),
            mail=self.settings.smtp_url is not None,
            samples_removed=not has_samples,
        )

    async def find_progress(self) -> Progress | None:
        """Returns what the chat's sidebar reminds admins of, until all is done or the list is put away."""
        if await self.is_put_away():
            return None
        ticks = await self.read_ticks()
        if all(ticks):
            return None
        return Progress(sum(ticks), len(ticks))

    async def is_put_away(self) -> bool:
        return await self.db.run(preferences.get, PREFERENCE) == PUT_AWAY

    async def set_put_away(self, is_put_away: bool) -> None:
        await self.db.run(preferences.put, PREFERENCE, PUT_AWAY if is_put_away else "")
        self.changes.notify()

    def _has_own_server(self) -> bool:
        added = [each for each in self.toolbox.of(None) if not (each.builtin or self.toolbox.is_bundled(each))]
        return any(server.status == "up" for server in added)
