"""Lists the workflows with their groups, and changes those. The gate's catalogue then holds every face to them."""

from dataclasses import dataclass

from pydantic import BaseModel

from glassdesk.agent.library import Library
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.store import access, workflow_grants
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.text.name_lists import tidy_names
from glassdesk.toolbox.toolbox import Toolbox

MAX_GROUPS = 100
MAX_NAME_LENGTH = 100


class WorkflowGrant(BaseModel):
    name: str
    description: str
    groups: list[str] | None  # none means everyone
    is_sample: bool


@dataclass(frozen=True)
class WorkflowGrants:
    db: Database
    library: Library
    toolbox: Toolbox
    changes: Signal

    async def list_all(self) -> list[WorkflowGrant]:
        snapshot = await self.db.run(access.read_set_up)
        return [self._describe(name, snapshot) for name in sorted(self.library.workflows)]

    async def grant(self, name: str, groups: list[str] | None) -> WorkflowGrant:
        if name not in self.library.workflows:
            raise NotFound(_("There is no workflow named %(name)s.", name=name[:100]))
        await self.db.run(workflow_grants.put, name, _clean_groups(groups))
        await self.toolbox.catch_up()  # a sample workflow that is given out again brings its tools back
        self.changes.notify()
        return self._describe(name, await self.db.run(access.read_set_up))

    def _describe(self, name: str, snapshot: AccessSnapshot) -> WorkflowGrant:
        is_sample = name in self.library.sample_workflows
        return WorkflowGrant(
            name=name,
            description=self.library.workflows[name].description,
            groups=snapshot.groups_of_workflow(name, is_sample),
            is_sample=is_sample,
        )


def _clean_groups(groups: list[str] | None) -> list[str] | None:
    if groups is None:
        return None
    names = sorted(tidy_names(groups))
    if len(names) > MAX_GROUPS or any(len(name) > MAX_NAME_LENGTH for name in names):
        raise Invalid(_("A workflow can go to 100 groups, each with a name of up to 100 characters."))
    return names
