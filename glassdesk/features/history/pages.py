"""Looking back: a run's inspector, its replay, and a thread's export. They read the record, and call nothing."""

from typing import Any

from fastapi import APIRouter, Response

from glassdesk.core.events import Usage
from glassdesk.features.history.timeline import masked_request, timeline_of
from glassdesk.features.history.transcript import scenes_of
from glassdesk.store import records, threads
from glassdesk.web.page import PageRoute, UserPage
from glassdesk.web.views.wording import headline, lasting, look_of, statuses, usage_words

router = APIRouter(route_class=PageRoute)


@router.get("/runs/{run_id}")
async def inspect(visit: UserPage, run_id: str) -> Response:
    db = visit.runtime.db
    entries = await timeline_of(record := await db.run(records.of_run, visit.user.id, run_id), db)
    total = max([1, *(each.end_ms or each.start_ms or 0 for each in entries)])
    words: dict[str, Any] = {
        "headline": headline,
        "lasting": lasting,
        "look_of": look_of,
        "usage_words": usage_words,
        "statuses": statuses(),
    }
    usage, words["asked"] = Usage.model_validate(record.run), await masked_request(record, db)
    return visit.show("inspector.html", record=record, entries=entries, total=total, usage=usage, **words)


@router.get("/runs/{run_id}/replay")
async def replay(visit: UserPage, run_id: str) -> Response:
    record = await visit.runtime.db.run(records.of_run, visit.user.id, run_id)
    root = visit.runtime.settings.root_path
    addresses = {file["id"]: f"{root}/api/files/{file['id']}" for step in record.steps for file in step.files}
    return visit.show("replay.html", record=record, scenes=scenes_of(record), addresses=addresses)


@router.get("/threads/{thread_id}/export")
async def choose_export(visit: UserPage, thread_id: str) -> Response:
    return visit.show("export.html", thread=await visit.runtime.db.run(threads.owned, visit.user.id, thread_id))
