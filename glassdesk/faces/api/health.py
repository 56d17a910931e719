from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from glassdesk.core.errors import StorageError, Unavailable
from glassdesk.core.i18n import _
from glassdesk.runtime.runtime import Runtime
from glassdesk.store.db import config_version
from glassdesk.web.dependencies import App

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str = "ok"
    model: str = "ready"
    detail: str | None = None
    search: str | None = None  # says why it goes by words alone, if it does


async def _check_ready(runtime: Runtime) -> None:
    if runtime.is_draining:
        raise Unavailable(_("This process is stopping."))
    try:
        await runtime.db.run_once(config_version.current)
    except StorageError:  # whose cause can name our hosts
        raise Unavailable(_("The database cannot be reached.")) from None


@router.get("/health")
async def health(runtime: App, probe: Literal["ready", "live"] = "ready") -> Health:
    """200 while chat can be served, or with `probe=live`, while the process answers at all.

    While the embedded model is being prepared, this says so, and runs wait.
    """
    if probe == "ready":
        await _check_ready(runtime)
    search = runtime.embeddings.caveat or None
    if (embedded := runtime.models.embedded) is None:
        return Health(search=search)
    progress = embedded.progress
    # Anyone may ask, and the cause of a failure can name our folders.
    detail = None if progress.stage == "failed" else progress.describe()
    return Health(model=progress.stage, detail=detail, search=search)
