"""These pages list a user's change sets, show one, and stop it, undo it or try its rows again."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from glassdesk.core.errors import Forbidden
from glassdesk.core.i18n import _
from glassdesk.features.changes.browsing.service import ChangeBrowser
from glassdesk.features.changes.browsing.summaries import Summary, summarise
from glassdesk.features.changes.service import Changes
from glassdesk.features.changes.shapes import ChangeSet
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form
from glassdesk.web.views.changes import read_row_numbers

router = APIRouter(prefix="/changes", route_class=PageRoute)

PAGE_SIZE = 50


@router.get("")
async def listing(
    page: UserPage,
    changes: Service[Changes],
    browser: Service[ChangeBrowser],
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> Response:
    found = await changes.list_owned(page.user, limit=PAGE_SIZE + 1, offset=offset)
    entries = await _summarise_owned(browser, found[:PAGE_SIZE])
    older = offset + PAGE_SIZE if len(found) > PAGE_SIZE else None
    return page.show("changes.html", entries=entries, older=older, names=await browser.name_records(found))


@router.get("/{change_id}")
async def read(page: UserPage, browser: Service[ChangeBrowser], changes: Service[Changes], change_id: str) -> Response:
    opened = await browser.open(page.user, change_id)
    summary = summarise(opened.change, opened.is_own, opened.is_in_outbox)
    no_undo = await changes.explain_no_undo(page.user, change_id) if summary.may_undo else ""
    return page.show(
        "change.html",
        change=opened.change,
        summary=summary,
        is_own=opened.is_own,
        source=await browser.name_source(opened),
        has_chat=await browser.has_chat(opened),
        follow_ups=await _summarise_owned(browser, await browser.list_follow_ups(opened)),
        no_undo=no_undo,
    )


@router.post("/{change_id}/undo")
async def undo(page: UserPage, changes: Service[Changes], change_id: str) -> Response:
    run = await changes.undo(page.user, change_id, await _read_chosen(page), caller="chat")
    return go_to(f"/thread/{run.ctx.thread_id}")


@router.post("/{change_id}/retry")
async def retry(page: UserPage, changes: Service[Changes], change_id: str) -> Response:
    run = await changes.retry(page.user, change_id, await _read_chosen(page), caller="chat")
    return go_to(f"/thread/{run.ctx.thread_id}")


@router.post("/{change_id}/stop")
async def stop(
    page: UserPage, browser: Service[ChangeBrowser], sessions: Service[Sessions], change_id: str
) -> Response:
    opened = await browser.open(page.user, change_id)
    if not opened.is_own:
        raise Forbidden(_("Only the user who asked for this can stop it."))
    if opened.change.state != "ended":
        await sessions.cancel(page.user, id=opened.change.run_id)
    return Response(status_code=204)


async def _summarise_owned(browser: ChangeBrowser, owned: list[ChangeSet]) -> list[tuple[ChangeSet, Summary]]:
    return [
        (change, summarise(change, is_own=True, is_in_outbox=await browser.is_in_outbox(change))) for change in owned
    ]


async def _read_chosen(page: PageContext) -> list[int] | None:
    """Returns the rows that were ticked, or None for all."""
    return read_row_numbers((await read_form(page)).get("rows", "")) or None
