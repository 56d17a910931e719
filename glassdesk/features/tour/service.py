"""Starts the guided tour."""

from dataclasses import dataclass

from glassdesk.core.context import TOUR, RunContext, mode_of
from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.features.tour import script
from glassdesk.gate.gate import Gate
from glassdesk.runtime.feature import RunKind
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import samples
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class Tour:
    db: Database
    settings: Settings
    gate: Gate
    toolbox: Toolbox
    sessions: Sessions

    @property
    def kind(self) -> RunKind:
        return RunKind(matches=lambda run: run.caller == TOUR, work=self._work)

    async def start(self, user: User, rehearses: bool = False) -> Run:
        if not self.settings.demo or not await self.db.run(samples.is_present):
            raise Conflict(_("The sample company is not set up here."))
        await self.toolbox.settled(user)
        mode = mode_of(rehearses, steps=True)
        # Step mode ends with the tour, so its chat goes on without it.
        thread_mode = mode_of(rehearses, steps=False)
        return await self.sessions.start_kind(
            self.kind, user, script.invitation(), caller=TOUR, mode=mode, thread_mode=thread_mode
        )

    async def _work(self, record: RunRecord, ctx: RunContext) -> None:
        await script.play_tour(self.gate, self.db, ctx)
