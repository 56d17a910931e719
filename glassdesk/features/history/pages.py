"""These pages inspect a run, replay it, and offer a thread's export. They read the record, and call nothing."""

from fastapi import APIRouter, Response

from glassdesk.core.events import Usage
from glassdesk.features.history.service import History
from glassdesk.features.history.transcript import transcript_of_run
from glassdesk.web.dependencies import Service, root_of
from glassdesk.web.page import PageRoute, UserPage
from glassdesk.web.views.wording import describe_statuses, describe_usage, format_duration, headline_of, look_of

router = APIRouter(route_class=PageRoute)


@router.get("/runs/{run_id}")
async def inspect(page: UserPage, history: Service[History], run_id: str) -> Response:
    record = await history.find_run(page.user, run_id)
    entries = await history.read_timeline(record)
    times = [entry.end_ms or entry.start_ms or 0 for entry in entries]
    return page.show(
        "inspector.html",
        record=record,
        entries=entries,
        total=max([1, *times]),
        usage=Usage.model_validate(record.run),
        asked=await history.mask_request(record),
        headline=headline_of,
        format_duration=format_duration,
        look_of=look_of,
        describe_usage=describe_usage,
        statuses=describe_statuses(),
    )


@router.get("/runs/{run_id}/replay")
async def replay(page: UserPage, history: Service[History], run_id: str) -> Response:
    record = await history.find_run(page.user, run_id)
    root = root_of(page.request)
    file_ids = [file["id"] for step in record.steps for file in step.files]
    addresses = {file_id: f"{root}/api/files/{file_id}" for file_id in file_ids}
    return page.show("replay.html", record=record, items=transcript_of_run(record), addresses=addresses)


@router.get("/threads/{thread_id}/export")
async def choose_export(page: UserPage, history: Service[History], thread_id: str) -> Response:
    return page.show("export.html", thread=await history.find_thread(page.user, thread_id))
