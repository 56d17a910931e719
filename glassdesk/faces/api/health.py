from fastapi import APIRouter
from pydantic import BaseModel

from glassdesk.faces.access import App

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str = "ok"
    model: str = "ready"
    detail: str | None = None
    search: str | None = None  # says why it goes by words alone, if it does


@router.get("/health")
async def health(runtime: App) -> Health:
    """200 once chat can be served. While the embedded model is being prepared, this says so, and runs wait."""
    search = runtime.embeddings.caveat or None
    if (embedded := runtime.models.embedded) is None:
        return Health(search=search)
    progress = embedded.progress
    # Anyone may ask, and the cause of a failure can name our folders.
    detail = None if progress.stage == "failed" else progress.describe()
    return Health(model=progress.stage, detail=detail, search=search)
