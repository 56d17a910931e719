"""Puts the sample company's data back as it was shipped."""

import logging
from dataclasses import dataclass

from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.store import servers
from glassdesk.store.audit import chain
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config import bundled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SampleData:
    db: Database
    settings: Settings

    async def reset(self, admin: User) -> None:
        # The data is in another file, so no transaction spans both. As with a call, the audit entry comes first.
        if self.settings.demo:
            await self.db.run(chain.record, "sample_data.reset", "company")
        await bundled.reset_sample_data(self.settings)
        for name in bundled.NAMES:
            await self.db.run(servers.revise, name)  # so that no cached result of the server is used again
        log.info("Sample data reset", extra={"user": admin.name})
