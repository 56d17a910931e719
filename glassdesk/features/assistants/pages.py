"""The page on which an admin makes assistants, and sees which files of agents were left out."""

import re

from fastapi import APIRouter, Response
from sqlmodel import Session

from glassdesk.agent.assistants import Assistant
from glassdesk.core.controls import checked
from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.store.tables.automations import AssistantRow
from glassdesk.web.page import AdminPage, PageContext, PageRoute, filled_in
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/assistants", route_class=PageRoute)


def _name_of(given: str, is_new: bool) -> str:
    return "_".join(given.lower().split()) if is_new else given


def _stored(session: Session, sent: Sent) -> Assistant | None:
    """Gives what an admin has saved, which for an assistant of a file may be nothing."""
    row = session.get(AssistantRow, _name_of(sent["name"], bool(sent["is_new"])))
    return Assistant(**row.fields) if row else None


@router.get("")
async def listing(visit: AdminPage) -> Response:
    await visit.runtime.assistants.load()  # another replica may have saved one
    return _show(visit)


@router.post("", dependencies=[unchanged(_stored)])
async def save(visit: AdminPage) -> Response:
    given, assistants = await filled_in(visit), visit.runtime.assistants
    name = _name_of(given.get("name", ""), "is_new" in given)
    if (before := assistants.all.get(name)) and "is_new" in given:
        raise Conflict(_("There is an assistant named %(name)s already: choose another name.", name=name))
    servers = {each.label: each.server for each in before.starters} if before else {}
    lines = [line.partition("|") for line in given.get("starters", "").splitlines() if line.strip()]
    starters = [
        {"label": label.strip(), "message": message.strip() or label.strip(), "server": servers.get(label.strip())}
        for label, _bar, message in lines
    ]
    tools = [each.strip() for each in re.split("[,\n]", given.get("tools", "")) if each.strip()]
    fields: dict[str, str] = {key: given[key] for key in ("instructions", "description", "model") if key in given}
    limited = {"tools": [] if "no_tools" in given else tools or None}
    await assistants.save(checked(Assistant, {**fields, "name": name, "starters": starters, **limited}))
    return _show(visit, _("Saved. Users see it once they reload the chat."))


@router.post("/{name}/remove", dependencies=[unchanged(_stored)])
async def remove(visit: AdminPage, name: str) -> Response:
    await visit.runtime.assistants.remove(name)
    return _show(visit, _("Done."))


def _show(visit: PageContext, done: str = "") -> Response:
    runtime = visit.runtime
    values = {"assistants": runtime.assistants, "library": runtime.library, "folder": runtime.settings.own_agents}
    return visit.show("assistants.html", None, done, **values)
