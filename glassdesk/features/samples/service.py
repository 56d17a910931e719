"""Says what goes with the sample company, and removes it or brings it back."""

from dataclasses import dataclass

from pydantic import BaseModel

from glassdesk.agent.library import Library
from glassdesk.core.concurrency import Signal
from glassdesk.core.samples import SAMPLE_SERVERS
from glassdesk.core.settings import Settings
from glassdesk.features.samples import queries
from glassdesk.features.samples.queries import Dependant
from glassdesk.runtime.assistants import Assistants
from glassdesk.store import samples, workflow_grants
from glassdesk.store.db.database import Database
from glassdesk.toolbox.toolbox import Toolbox


class SampleParts(BaseModel):
    """These are the parts that go with the sample company, or have gone, and what uses them."""

    enabled: bool
    servers: list[str]
    starters: list[str]
    workflows: list[str]
    kept_workflows: list[str]  # these samples stay, since an admin has chosen who gets them
    routines: list[Dependant]
    schedules: list[Dependant]


@dataclass(frozen=True)
class SampleCompany:
    db: Database
    settings: Settings
    toolbox: Toolbox
    library: Library
    assistants: Assistants
    changes: Signal

    async def describe(self) -> SampleParts:
        enabled = await self.db.run(samples.is_present)
        servers = await self.db.run(queries.list_sample_servers)
        if not self.settings.demo:
            servers = [name for name in servers if name not in SAMPLE_SERVERS]
        grants = await self.db.run(workflow_grants.read_all)
        workflows = sorted(self.library.sample_workflows - grants.keys())
        routines, schedules = await self.db.run(queries.list_dependants, servers, workflows)
        return SampleParts(
            enabled=enabled,
            servers=servers,
            starters=self._list_starters(),
            workflows=workflows,
            kept_workflows=sorted(self.library.sample_workflows & grants.keys()),
            routines=routines,
            schedules=schedules,
        )

    async def switch(self, enabled: bool) -> None:
        await self.db.run(samples.set_present, enabled)
        await self.toolbox.catch_up()
        self.changes.notify()
        if enabled:
            await self.toolbox.settled()

    def _list_starters(self) -> list[str]:
        starters = [starter for assistant in self.assistants.all.values() for starter in assistant.starters]
        return [starter.label for starter in starters if self.library.is_sample_starter(starter)]
