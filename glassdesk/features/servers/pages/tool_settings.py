"""One tool's limits, cache and fixture, and overruling its server's hints."""

from fastapi import APIRouter, Response
from sqlmodel import Session

from glassdesk.core.arguments import properties_of
from glassdesk.core.controls import ToolSettings
from glassdesk.core.i18n import _
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.store import access
from glassdesk.web.page import AdminPage, PageContext, PageRoute, filled_in
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/server/tool", route_class=PageRoute)


def _state_of(own: dict[str, object]) -> object:
    """The policy is set on the servers page."""
    return {name: value for name, value in own.items() if name != "policy"}


def _stored(session: Session, sent: Sent) -> object:
    return _state_of(access.read(session, None, None, True).settings.get((sent["server"], sent["tool"]), {}))


@router.get("")
async def form(visit: AdminPage, server: str, tool: str) -> Response:
    return await _show(visit, server, tool)


@router.post("", dependencies=[unchanged(_stored)])
async def save(visit: AdminPage, server: str, tool: str) -> Response:
    given = await filled_in(visit)
    changes: dict[str, object] = {name: given.get(name) for name in ToolSettings.model_fields.keys() - {"policy"}}
    if given.keys() & {"argument", "max"}:
        changes["daily_limit"] = {name: given[name] for name in ("argument", "max") if name in given}
    await visit.runtime.service(PolicyAdmin).change_tool(server, tool, changes)
    return await _show(visit, server, tool, _("Saved."))


async def _show(visit: PageContext, server: str, name: str, done: str = "") -> Response:
    offer = await visit.runtime.service(PolicyAdmin).offer(server, name)
    own = (await visit.runtime.gate.catalogue.access_of(None, server)).settings.get((server, name), {})
    values = {"tool": offer.tool, "own": ToolSettings(**own), "arguments": list(properties_of(offer.tool.schema))}
    return visit.show("tool.html", None, done, state=_state_of(own), **values)
