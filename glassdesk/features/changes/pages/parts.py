"""These routes give the pieces of HTML that public/changes.js shows in a card, in a receipt and on a page."""

import asyncio
from typing import Annotated, cast

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse

from glassdesk.core.changes import LEFT, ROW_FLAGS, UNDOABLE, RowFlag, RowStatus
from glassdesk.core.errors import NotFound
from glassdesk.features.changes.browsing.download import stream_rows
from glassdesk.features.changes.browsing.row_lines import describe_row_line
from glassdesk.features.changes.browsing.service import ChangeBrowser, OpenedChange, PageOfRows
from glassdesk.features.changes.browsing.summaries import describe_decision, summarise
from glassdesk.features.changes.service import Changes
from glassdesk.features.changes.shapes import RowFilter
from glassdesk.web.dependencies import Service
from glassdesk.web.downloads import file_response
from glassdesk.web.page import PageContext, PageRoute, UserPage
from glassdesk.web.shapes import download_headers_for

router = APIRouter(prefix="/changes/{change_id}", route_class=PageRoute)

ROWS_ON_A_CARD = 10
ROWS_ON_A_PAGE = 25
ROWS_IN_A_RECEIPT = 3

PageNumber = Annotated[int, Query(alias="page", ge=1, le=2**31)]


async def read_filter(
    show: RowStatus | RowFlag | None = None, search: Annotated[str, Query(max_length=200)] = ""
) -> RowFilter:
    search = search.replace("\0", "").strip()
    if show in ROW_FLAGS:
        return RowFilter(flag=show, search=search)
    return RowFilter(status=cast(RowStatus | None, show), search=search)


Wanted = Annotated[RowFilter, Depends(read_filter)]


@router.get("/card")
async def card(
    page: UserPage, browser: Service[ChangeBrowser], change_id: str, approval: str, wanted: Wanted, at: PageNumber = 1
) -> Response:
    """Returns the inside of the card on which the rows of a set are approved."""
    opened = await browser.open(page.user, change_id, approval)
    shown = await browser.read_page(opened, wanted, at, ROWS_ON_A_CARD)
    decision = None
    if opened.card:
        decision = describe_decision(opened, summarise(opened.change, opened.is_own, opened.is_in_outbox))
    source = await browser.name_source(opened)
    return await _show(page, "change_card.html", opened, shown, source=source, decision=decision)


@router.get("/record")
async def record(page: UserPage, browser: Service[ChangeBrowser], change_id: str) -> Response:
    """Returns what the card of a single write says of its record."""
    opened = await browser.open(page.user, change_id)
    return await _show(page, "change_record.html", opened, await browser.read_page(opened, RowFilter(), 1, 1))


@router.get("/outcome")
async def outcome(page: UserPage, browser: Service[ChangeBrowser], change_id: str) -> Response:
    """Returns a set's progress, or its receipt. That is empty for a step that has no set, or none yet."""
    try:
        opened = await browser.open(page.user, change_id)
    except NotFound:
        return Response(status_code=204)
    shown = PageOfRows([], 1, 1, 0)
    if opened.change.kind == "single":
        shown = await browser.read_page(opened, RowFilter(), 1, 1)
    elif "changed_unasked" in opened.change.flags:
        shown = await browser.read_page(opened, RowFilter(flag="changed_unasked"), 1, ROWS_IN_A_RECEIPT)
    return await _show(page, "change_outcome.html", opened, shown)


@router.get("/rows")
async def rows(
    page: UserPage, browser: Service[ChangeBrowser], change_id: str, wanted: Wanted, at: PageNumber = 1
) -> Response:
    """Returns the rows on a set's own page, where some can be chosen for an undo or another try."""
    opened = await browser.open(page.user, change_id)
    shown = await browser.read_page(opened, wanted, at, ROWS_ON_A_PAGE)
    return await _show(page, "change_rows.html", opened, shown, choosable=_list_choosable(opened))


@router.get("/numbers")
async def numbers(
    page: UserPage, browser: Service[ChangeBrowser], change_id: str, wanted: Wanted, approval: str = ""
) -> Response:
    """Lists the matching rows of all pages that have a tick box, each with whether the button counts it."""
    opened = await browser.open(page.user, change_id, approval)
    if not approval:
        choosable = await browser.list_numbers(opened, wanted, _list_choosable(opened))
        return JSONResponse([(number, True) for number, _group in choosable])
    planned = await browser.list_numbers(opened, wanted, ["planned"])
    return JSONResponse(
        [(number, group in opened.sending_groups) for number, group in planned if opened.may_untick(group)]
    )


@router.get("/download")
async def download(
    page: UserPage, browser: Service[ChangeBrowser], changes: Service[Changes], change_id: str
) -> Response:
    opened = await browser.open(page.user, change_id)
    lines = stream_rows(changes.iterate_rows(page.user, change_id, RowFilter()), opened)
    return StreamingResponse(lines, media_type="text/csv", headers=download_headers_for("changes.csv"))


@router.get("/rows/{number}/files/{place}")
async def attachment(
    page: UserPage,
    browser: Service[ChangeBrowser],
    change_id: str,
    number: Annotated[int, Path(ge=1, lt=2**31)],
    place: Annotated[int, Path(ge=0)],
) -> Response:
    return file_response(await browser.get_attachment(page.user, change_id, number, place))


def _list_choosable(opened: OpenedChange) -> list[RowStatus]:
    summary = summarise(opened.change, opened.is_own, opened.is_in_outbox)
    statuses: list[RowStatus] = []
    if summary.may_undo:
        statuses += UNDOABLE
    if summary.may_retry:
        statuses += LEFT
    return statuses


async def _show(page: PageContext, template: str, opened: OpenedChange, shown: PageOfRows, **more: object) -> Response:
    def render() -> Response:
        lines = [describe_row_line(row, opened) for row in shown.rows]
        summary = summarise(opened.change, opened.is_own, opened.is_in_outbox)
        values = {"opened": opened, "change": opened.change, "summary": summary, "shown": shown, "lines": lines}
        return page.show(template, None, "", **values, **more)

    return await asyncio.to_thread(render)  # a row's values may be megabytes
