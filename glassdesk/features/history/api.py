"""These routes give a run's timeline, and a thread as one file."""

from fastapi import APIRouter, Response

from glassdesk.features.history.thread_export import Format, export
from glassdesk.features.history.timeline import Entry, timeline_of
from glassdesk.store import records
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.downloads import file_response

timeline_router = APIRouter(tags=["runs"])
export_router = APIRouter(prefix="/api", tags=["files"])


@timeline_router.get("/api/runs/{run_id}/timeline")
async def read_timeline(run_id: str, runtime: App, user: Caller) -> list[Entry]:
    """Its model calls and steps in their order, with what each was sent and gave back, masked."""
    return await timeline_of(await runtime.db.run(records.of_run, user.id, run_id), runtime.db)


@export_router.get("/threads/{thread_id}/export", response_class=Response)
async def export_thread(thread_id: str, runtime: App, user: Caller, format: Format = "html") -> Response:
    """With its steps, as one file."""
    return file_response(await export(runtime, user, thread_id, format))
