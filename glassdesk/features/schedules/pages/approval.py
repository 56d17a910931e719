"""This page gives a schedule a standing approval before any of its runs has asked."""

from typing import Any

from fastapi import APIRouter, Response

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.schemas import as_form
from glassdesk.core.controls import validate_as
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool, label
from glassdesk.features.schedules.form_state import read_schedule_state, state_of
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import MAX_ROWS, Scope, names_recipients
from glassdesk.web.dependencies import Service
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/schedules", route_class=PageRoute)


@router.get("/{schedule_id}/approval")
async def form(page: UserPage, schedules: Service[Schedules], schedule_id: str, tool: str = "") -> Response:
    row = await schedules.get_row(page.user, schedule_id)
    writes = await _list_writes(schedules, page)
    suggestions = await schedules.grants.suggest(page.user, schedules.work_of(row))
    return page.show(
        "standing_approval.html",
        schedule=row,
        state=state_of(row),
        suggestions=suggestions,
        mask=(await schedules.get_masker()).mask_arguments,
        writes=writes,
        chosen=tool,
        schema=_schema_of(writes[tool]) if tool in writes else None,
        names_recipients=names_recipients,
        max_rows=MAX_ROWS,
    )


@router.post("/{schedule_id}/approval", dependencies=[unchanged(read_schedule_state, user_page)])
async def give(page: UserPage, schedules: Service[Schedules], schedule_id: str) -> Response:
    fields = await read_form(page)
    if "suggestion" in fields:
        scope = await _read_suggested(schedules, page, schedule_id, fields["suggestion"])
    else:
        scope = await _read_entered(schedules, page, fields)
    bounds = {name: fields.get(name) for name in ("max_rows", "max_move_percent")}
    await schedules.allow(page.user, schedule_id, validate_as(Scope, scope | bounds))
    return go_to("/schedules")


async def _read_suggested(schedules: Schedules, page: UserPage, schedule_id: str, key: str) -> dict[str, Any]:
    work = schedules.work_of(await schedules.get_row(page.user, schedule_id))
    for suggestion in await schedules.grants.suggest(page.user, work):
        if suggestion.key == key:
            return dict(suggestion.scope)
    raise Invalid(_("The routine has changed meanwhile: reload the page."))


async def _read_entered(schedules: Schedules, page: UserPage, fields: dict[str, str]) -> dict[str, Any]:
    tool = (await _list_writes(schedules, page)).get(fields.get("tool", ""))
    if tool is None:
        raise Invalid(_("Choose a tool."))
    schema = _schema_of(tool)
    varying = [name for index, name in enumerate(schema["properties"]) if f"vary{index}" in fields]
    entered = values_from(schema, await page.form_entries())
    pinned = {name: value for name, value in entered.items() if name not in varying}
    for name in as_form(tool.schema).get("required", []):
        if name not in pinned and name not in varying:
            raise Invalid(_("Every call has %(name)s: give its value, or let it vary.", name=label(name)))
    return {"server": tool.server, "tool": tool.name, "pinned": pinned, "varying": varying}


async def _list_writes(schedules: Schedules, page: UserPage) -> dict[str, Tool]:
    return {alias_for(tool.server, tool.name): tool for tool in await schedules.grants.list_writes(page.user)}


def _schema_of(tool: Tool) -> dict[str, Any]:
    """Returns the schema of the tool's arguments with nothing required or filled in."""
    properties = as_form(tool.schema)["properties"]
    return {"properties": {name: field | {"default": None} for name, field in properties.items()}}
