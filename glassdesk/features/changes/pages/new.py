"""On this page a user applies a table as changes, with no model: they choose a tool, and match columns to it."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Depends, Response

from glassdesk.agent.aliases import alias_for
from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool, label, proper_name
from glassdesk.features.changes.browsing.matching import list_inputs, read_arguments
from glassdesk.features.changes.browsing.source_tables import SourceTable, SourceTables
from glassdesk.features.changes.service import Changes
from glassdesk.gate.gate import Gate
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageRoute, UserPage, go_to

router = APIRouter(prefix="/changes/new", route_class=PageRoute)

REASON_LENGTH = 2000


async def find_table(page: UserPage, tables: Service[SourceTables], step: str = "", upload: str = "") -> SourceTable:
    if step:
        return await tables.get_of_step(page.user, step)
    return await tables.get_of_upload(page.user, upload)


async def list_writes(page: UserPage, gate: Service[Gate]) -> dict[str, Tool]:
    """Lists the writes that the user can call, by the names that `changes.propose` takes."""
    writes = {}
    for available in await gate.list(page.user):
        tool = available.tool
        if tool.effect == "write" and not tool.is_private and not has_inner_steps(tool.server):
            writes[alias_for(tool.server, tool.name)] = tool
    return writes


ChosenTable = Annotated[SourceTable, Depends(find_table)]
Writes = Annotated[dict[str, Tool], Depends(list_writes)]


@router.get("")
async def match_columns(page: UserPage, table: ChosenTable, writes: Writes, tool: str = "") -> Response:
    by_server = defaultdict(list)
    for name, write in writes.items():
        by_server[proper_name(write.server)].append((name, label(write.name)))
    chosen = writes.get(tool)
    inputs = list_inputs(chosen) if chosen else []
    given = {name: value for name, value in page.request.query_params.items() if name in ("step", "upload")}
    return page.show(
        "change_new.html", table=table, by_server=by_server, name=tool, tool=chosen, inputs=inputs, given=given
    )


@router.post("")
async def propose(page: UserPage, table: ChosenTable, writes: Writes, changes: Service[Changes], tool: str) -> Response:
    if tool not in writes:
        raise NotFound(_("This tool is no longer available: choose another."))
    fields = {name: str(value) for name, value in await page.form_entries()}
    reason = fields.get("reason", "").strip()[:REASON_LENGTH] or _("Apply %(table)s", table=table.title)
    arguments = read_arguments(writes[tool], fields)
    run = await changes.propose(
        page.user,
        tool=tool,
        table=table.name,
        arguments=arguments,
        reason=reason,
        caller="chat",
        thread_id=table.thread_id,
    )
    return go_to(f"/thread/{run.ctx.thread_id}")
