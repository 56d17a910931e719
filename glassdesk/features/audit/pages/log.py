"""The audit log's two pages: tool calls, and changes to the set-up."""

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from glassdesk.features.audit.api import Which, WhichSetup
from glassdesk.features.audit.setup_summary import gist_of
from glassdesk.features.audit.setup_wording import action_words, differences
from glassdesk.store.audit import calls as audit_calls
from glassdesk.store.audit import setup_log, verifying
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.views.wording import statuses

router = APIRouter(prefix="/admin/audit", route_class=PageRoute)

SHOWN = 50

Before = Annotated[int | None, Query(ge=1, lt=2**31)]


@router.get("")
async def calls(visit: AdminPage, which: Which, before: Before = None) -> Response:
    entries = await visit.runtime.db.run(audit_calls.calls, which, SHOWN + 1, before)
    tools = [offer.tool for offer in await visit.runtime.gate.list(None)]
    writes = {(tool.server, tool.name) for tool in tools if tool.effect == "write" and not tool.is_private}
    return await _show(visit, "audit.html", entries, statuses=statuses(), writes=writes)


@router.get("/setup")
async def setup_changes(visit: AdminPage, which: WhichSetup, before: Before = None) -> Response:
    entries = await visit.runtime.db.run(setup_log.listing, which, SHOWN + 1, before=before)
    return await _show(
        visit, "audit_setup.html", entries, actions=action_words(), differences=differences, gist_of=gist_of
    )


async def _show(visit: PageContext, template: str, entries: Sequence[Any], **values: object) -> Response:
    given = {name: value for name, value in visit.request.query_params.items() if value and name != "before"}
    older = urlencode(given | {"before": entries[SHOWN - 1].id}) if len(entries) > SHOWN else None
    gap = await visit.runtime.db.run(verifying.gap)
    return visit.show(template, None, "", entries=entries[:SHOWN], given=given, older=older, gap=gap, **values)
