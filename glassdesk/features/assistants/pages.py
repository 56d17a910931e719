"""On this page an admin makes assistants, and sees which files in the agents folder were left out."""

from fastapi import APIRouter, Response

from glassdesk.agent.library import Library
from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.assistants import form_state
from glassdesk.features.assistants.form import assistant_from, name_for
from glassdesk.features.assistants.tool_names import ToolNames
from glassdesk.features.knowledge.service import Collections
from glassdesk.runtime.assistants import Assistants
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service, service_of
from glassdesk.web.page import AdminPage, PageContext, PageRoute, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/assistants", route_class=PageRoute)


@router.get("")
async def listing(page: AdminPage, assistants: Service[Assistants]) -> Response:
    await assistants.load()  # another replica may have saved one
    return await _show(page, assistants)


@router.post("", dependencies=[unchanged(form_state.read_assistant)])
async def save(page: AdminPage, assistants: Service[Assistants]) -> Response:
    fields = await read_form(page)
    is_new = "is_new" in fields
    name = name_for(fields.get("name", ""), is_new)
    before = assistants.all.get(name)
    if is_new and name.lower() in map(str.lower, assistants.all):
        raise Conflict(_("There is an assistant named %(name)s already: choose another name.", name=name))
    await assistants.save(assistant_from(fields, name, before, await _read_tool_names(page)))
    return await _show(page, assistants, _("Saved. Users see it once they reload the chat."))


@router.post("/{name}/remove", dependencies=[unchanged(form_state.read_assistant)])
async def remove(page: AdminPage, assistants: Service[Assistants], name: str) -> Response:
    await assistants.remove(name)
    return await _show(page, assistants, _("Done."))


async def _read_tool_names(page: PageContext) -> ToolNames:
    toolbox = service_of(page.request, Toolbox)
    await toolbox.catch_up()
    return ToolNames(toolbox.servers.values())


async def _show(page: PageContext, assistants: Assistants, done: str = "") -> Response:
    library = service_of(page.request, Library)
    folder = service_of(page.request, Settings).own_agents
    collections = await service_of(page.request, Collections).list_for(page.user)
    return page.show(
        "assistants.html",
        done=done,
        assistants=assistants,
        library=library,
        folder=folder,
        collections=collections,
        tool_names=await _read_tool_names(page),
    )
