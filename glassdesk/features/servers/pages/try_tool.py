"""Trying a tool from a form. The call passes the gate like any other."""

import asyncio
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Response

from glassdesk.agent.schemas import as_one_object
from glassdesk.core.concurrency import first_of
from glassdesk.gate.request import Call
from glassdesk.web.forms import values_from
from glassdesk.web.page import AdminPage, PageRoute, go_to
from glassdesk.web.views.cards import Choice, card_for, decide_on
from glassdesk.web.views.wording import headline

router = APIRouter(prefix="/admin/server/try", route_class=PageRoute)

Field = Annotated[str, Form()]
# After this the page shows the step as it stands, and keeps it fresh.
WAIT_SECONDS = 3


@router.get("")
async def form(visit: AdminPage, server: str, tool: str, run: str | None = None) -> Response:
    found = visit.runtime.toolbox.tool(server, tool)
    report = await visit.runtime.sessions.report(visit.user, run) if run else None
    values = {"headline": headline, "card_for": card_for}
    return visit.show(
        "try.html", done="", error=None, tool=found, schema=as_one_object(found.schema), run=report, **values
    )


@router.post("")
async def call(visit: AdminPage, server: Field, tool: Field) -> Response:
    schema = as_one_object(visit.runtime.toolbox.tool(server, tool).schema)
    arguments = values_from(schema, (await visit.request.form()).multi_items())
    run = await visit.runtime.sessions.start_call(visit.user, Call(server, tool, arguments), caller="admin")
    await first_of(run.settled(), asyncio.sleep(WAIT_SECONDS))
    return _result(server, tool, run.id)


@router.post("/{approval_id}")
async def decide(visit: AdminPage, approval_id: str, choice: Annotated[Choice, Form()]) -> Response:
    step = await decide_on(visit.runtime, visit.user, approval_id, choice, (await visit.request.form()).multi_items())
    feed = await visit.runtime.sessions.feed(visit.user, step.run_id)
    await feed.until(lambda: False, WAIT_SECONDS)
    return _result(step.server, step.tool, step.run_id)


def _result(server: str, tool: str, run_id: str) -> Response:
    return go_to("/admin/server/try?" + urlencode({"server": server, "tool": tool, "run": run_id}))
