"""This page lets an admin try a tool from a form. The call passes the gate like any other."""

import asyncio
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Response

from glassdesk.agent.schemas import as_form
from glassdesk.core.concurrency import first_of
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.runtime.sessions import Sessions
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import AdminPage, PageRoute, go_to
from glassdesk.web.views.cards import Choice, card_for, decide_on
from glassdesk.web.views.wording import headline_of

router = APIRouter(prefix="/admin/server/try", route_class=PageRoute)

Field = Annotated[str, Form()]
# After this long the page shows the step as it stands, and keeps it up to date.
WAIT_SECONDS = 3


@router.get("")
async def form(
    page: AdminPage,
    toolbox: Service[Toolbox],
    sessions: Service[Sessions],
    server: str,
    tool: str,
    run: str | None = None,
) -> Response:
    found = toolbox.tool(server, tool)
    report = None
    if run:
        report = await sessions.report(page.user, run)
    schema = as_form(found.schema)
    return page.show("try.html", tool=found, schema=schema, run=report, headline=headline_of, card_for=card_for)


@router.post("")
async def call(
    page: AdminPage, toolbox: Service[Toolbox], sessions: Service[Sessions], server: Field, tool: Field
) -> Response:
    schema = as_form(toolbox.tool(server, tool).schema)
    arguments = values_from(schema, await page.form_entries())
    run = await sessions.start_call(page.user, Call(server, tool, arguments), caller="admin")
    await first_of(run.settled(), asyncio.sleep(WAIT_SECONDS))
    return _go_to_result(server, tool, run.id)


@router.post("/{approval_id}")
async def decide(
    page: AdminPage,
    gate: Service[Gate],
    sessions: Service[Sessions],
    approval_id: str,
    choice: Annotated[Choice, Form()],
) -> Response:
    step = await decide_on(gate, page.user, approval_id, choice, await page.form_entries())
    feed = await sessions.feed(page.user, step.run_id)
    await feed.until(lambda: False, WAIT_SECONDS)
    return _go_to_result(step.server, step.tool, step.run_id)


def _go_to_result(server: str, tool: str, run_id: str) -> Response:
    return go_to("/admin/server/try?" + urlencode({"server": server, "tool": tool, "run": run_id}))
