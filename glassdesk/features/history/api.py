"""These routes give a run's timeline, and a thread as one file."""

from fastapi import APIRouter, Response

from glassdesk.features.history.service import ExportFormat, History
from glassdesk.features.history.timeline import Entry
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.downloads import file_response

timeline_router = APIRouter(tags=["runs"])
export_router = APIRouter(prefix="/api", tags=["files"])


@timeline_router.get("/api/runs/{run_id}/timeline")
async def read_timeline(run_id: str, history: Service[History], user: Caller) -> list[Entry]:
    """Lists a run's model calls and steps in their order, with what each was sent and gave back, masked."""
    record = await history.find_run(user, run_id)
    return await history.read_timeline(record)


@export_router.get("/threads/{thread_id}/export", response_class=Response)
async def export_thread(
    thread_id: str, history: Service[History], user: Caller, format: ExportFormat = "html"
) -> Response:
    """Returns a thread with its steps, as one file."""
    return file_response(await history.export(user, thread_id, format))
