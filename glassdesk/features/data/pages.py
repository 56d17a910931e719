"""On this page an admin connects databases, and grants them to groups."""

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.data import form_state
from glassdesk.features.data.service import Databases
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/databases", route_class=PageRoute)


@router.get("")
async def databases(page: AdminPage, service: Service[Databases]) -> Response:
    return await _show(page, service)


@router.post("")
async def connect(page: AdminPage, service: Service[Databases]) -> Response:
    fields = await read_form(page)
    await service.connect(page.user, fields.get("name", ""), fields.get("url", ""), _groups_of(fields))
    return await _show(page, service, _("Connected."))


@router.post("/{name}", dependencies=[unchanged(form_state.read_database)])
async def grant(page: AdminPage, service: Service[Databases], name: str) -> Response:
    await service.grant(name, _groups_of(await read_form(page)))
    return await _show(page, service, _("Saved."))


@router.post("/{name}/remove", dependencies=[unchanged(form_state.read_database)])
async def disconnect(page: AdminPage, service: Service[Databases], name: str) -> Response:
    await service.disconnect(name)
    return await _show(page, service, _("Disconnected."))


def _groups_of(fields: dict[str, str]) -> list[str] | None:
    """Returns the groups that a form names, or None for everyone."""
    if "everyone" in fields:
        return None
    return split_names(fields.get("groups", ""))


async def _show(page: PageContext, service: Databases, done: str = "") -> Response:
    # The states are read first, so that the forms show nothing older than them.
    states = await service.read_form_states()
    connected = await service.all()
    return page.show("databases.html", None, done, databases=connected, states=states)
