"""Shows the audit log on two pages: one for tool calls, and one for changes to the set-up."""

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from glassdesk.features.audit.api import CallFilterQuery, SetupFilterQuery
from glassdesk.features.audit.call_values import describe_logged
from glassdesk.features.audit.service import AuditLog
from glassdesk.features.audit.setup_summary import gist_of
from glassdesk.features.audit.setup_wording import action_words, differences_in
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.views.wording import describe_statuses

router = APIRouter(prefix="/admin/audit", route_class=PageRoute)

PAGE_SIZE = 50

Before = Annotated[int | None, Query(ge=1, lt=2**31)]


@router.get("")
async def calls(page: AdminPage, audit: Service[AuditLog], filters: CallFilterQuery, before: Before = None) -> Response:
    entries = await audit.list_calls(filters, PAGE_SIZE + 1, before)
    waiting = await audit.find_waiting(entries)
    writes = await audit.list_writing_tools()
    return await _show(
        page,
        audit,
        "audit.html",
        entries,
        statuses=describe_statuses(),
        writes=writes,
        waiting=waiting,
        describe_logged=describe_logged,
    )


@router.get("/setup")
async def setup_changes(
    page: AdminPage, audit: Service[AuditLog], filters: SetupFilterQuery, before: Before = None
) -> Response:
    entries = await audit.list_setup_changes(filters, PAGE_SIZE + 1, before=before)
    return await _show(
        page, audit, "audit_setup.html", entries, actions=action_words(), differences=differences_in, gist_of=gist_of
    )


async def _show(
    page: PageContext, audit: AuditLog, template: str, entries: Sequence[Any], **values: object
) -> Response:
    """Shows one page of entries. An entry beyond the page's size means that there are older ones to link to."""
    given = {name: value for name, value in page.request.query_params.items() if value and name != "before"}
    older = None
    if len(entries) > PAGE_SIZE:
        older = urlencode(given | {"before": entries[PAGE_SIZE - 1].id})
    gap = await audit.find_gap()
    return page.show(template, None, "", entries=entries[:PAGE_SIZE], given=given, older=older, gap=gap, **values)
