"""Finds out whether this process can serve, and how its model and its search are doing."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel

from glassdesk.core.errors import StorageError, Unavailable
from glassdesk.core.i18n import _
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.runtime.runtime import Runtime
from glassdesk.store.db import config_version


class Health(BaseModel):
    status: str = "ok"
    model: str = "ready"
    detail: str | None = None
    search: str | None = None  # says why the search goes by words alone, if it does


@dataclass(frozen=True)
class HealthCheck:
    runtime: Runtime

    async def require_ready(self) -> None:
        if self.runtime.is_draining:
            raise Unavailable(_("This process is stopping."))
        try:
            await self.runtime.db.run_once(config_version.read_current)
        except StorageError:  # its cause can name our hosts
            raise Unavailable(_("The database cannot be reached.")) from None

    def report(self) -> Health:
        search = self.runtime.embeddings.caveat or None
        embedded = self.runtime.models.embedded
        if embedded is None:
            return Health(search=search)
        progress = embedded.progress
        # Anyone may ask, and the cause of a failure can name our folders.
        detail = None if progress.stage == "failed" else progress.describe()
        return Health(model=progress.stage, detail=detail, search=search)


async def _health_check_for(runtime: CurrentRuntime) -> HealthCheck:
    return HealthCheck(runtime)


CurrentHealthCheck = Annotated[HealthCheck, Depends(_health_check_for)]
