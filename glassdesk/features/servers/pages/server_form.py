"""One server's form: add, edit and test it, and choose who gets it."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel
from sqlmodel import Session

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import ServerRow
from glassdesk.toolbox.config.file import as_entry, checked
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.server import Server
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to
from glassdesk.web.staleness import Sent, unchanged
from glassdesk.web.views.wording import server_state

router = APIRouter(prefix="/admin/server", route_class=PageRoute)


class ServerForm(BaseModel, str_strip_whitespace=True):
    name: str = ""
    is_new: bool = False
    kind: Literal["address", "command"] = "address"
    url: str = ""
    type: str = ""
    headers: str = ""
    client_id: str = ""
    client_secret: str = ""
    command: str = ""
    args: str = ""
    env: str = ""
    cwd: str = ""
    per_user: Literal["", "yes", "no"] = ""
    audience: Literal["everyone", "some"] = "everyone"
    users: str = ""
    groups: str = ""

    def config(self, before: ServerConfig | None) -> ServerConfig:
        entry: dict[str, Any] = {"command": self.command, "args": self._args(before), "cwd": self.cwd}
        if self.kind == "address":
            # What only a file can set is kept.
            oauth = as_entry(before).get("oauth", {}) if before else {}
            oauth = _given(oauth | {"clientId": self.client_id, "clientSecret": self.client_secret})
            entry = {"url": self.url, "type": self.type, "headers": _pairs(self.headers, ":"), "oauth": oauth}
        else:
            entry["env"] = _pairs(self.env, "=")
        entry = _given(entry) | ({"perUser": self.per_user == "yes"} if self.per_user else {})
        try:
            return checked(self.name, entry, before, before.input_labels if before else {})
        except Invalid as error:
            raise Invalid(_("This cannot be used: %(cause)s.", cause=error)) from None

    def _args(self, before: ServerConfig | None) -> list[str]:
        shown: list[str] = as_entry(before).get("args", []) if before else []
        as_lines = _lines("\n".join(shown))
        if _lines(self.args) == as_lines:
            return shown
        if as_lines != shown:
            raise Invalid(_("These arguments do not fit one to a line: to change them, paste the configuration."))
        return _lines(self.args)


@reading
def _state_of(session: Session, name: str) -> object:
    row = session.get(ServerRow, name)
    return (row.sealed_config, row.audience) if row else None


def _stored(session: Session, sent: Sent) -> object:
    return _state_of(session, sent["name"].strip())


@router.get("")
async def form(visit: AdminPage, name: str | None = None) -> Response:
    if name is None:
        return _show(visit, None)
    state = await visit.runtime.db.run(_state_of, name)
    await visit.runtime.toolbox.catch_up()  # so that the form shows nothing older than that
    return _show(visit, visit.runtime.toolbox.named(name), state=state)


@router.post("", dependencies=[unchanged(_stored)])
async def save(visit: AdminPage, form: Annotated[ServerForm, Form()]) -> Response:
    await visit.runtime.toolbox.catch_up()  # the secrets that are kept come from there
    config = _config(visit, form)
    audience = await visit.runtime.accounts.audience(form.users.split(","), form.groups.split(","))
    await visit.runtime.toolbox.save(form.name, config, audience if form.audience == "some" else None)
    return go_to("/admin/servers")


@router.post("/test")
async def test(visit: AdminPage, form: Annotated[ServerForm, Form()]) -> Response:
    toolbox = visit.runtime.toolbox
    if not form.is_new and toolbox.named(form.name).builtin:
        tried = toolbox.named(form.name)
    else:
        tried = await toolbox.test(form.name, _config(visit, form) or toolbox.named(form.name).config)
    if tried.status != "up":
        return _show(visit, tried, Invalid(_("The test failed: %(cause)s.", cause=server_state(tried))))
    return _show(visit, tried, done=_("The test passed: %(state)s. Nothing is saved yet.", state=server_state(tried)))


def _config(visit: PageContext, form: ServerForm) -> ServerConfig | None:
    """None for a bundled server, whose command belongs to the install."""
    toolbox = visit.runtime.toolbox
    if not form.is_new:
        server = toolbox.named(form.name)
        return None if toolbox.is_bundled(server) else form.config(server.config)
    if form.name in toolbox.servers:
        raise Conflict(_("There is a server named %(name)s already: choose another name.", name=form.name))
    return form.config(None)


def _show(
    visit: PageContext, server: Server | None, error: Invalid | None = None, done: str = "", state: object = None
) -> Response:
    entry = as_entry(server.config) if server else {}
    is_bundled = server is not None and visit.runtime.toolbox.is_bundled(server)
    back = visit.runtime.settings.redirect_uri
    return visit.show(
        "server.html", error, done, server=server, entry=entry, is_bundled=is_bundled, redirect_uri=back, state=state
    )


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _pairs(text: str, separator: str) -> dict[str, str]:
    pairs = [line.partition(separator) for line in _lines(text)]
    if not all(found for _name, found, _value in pairs):
        raise Invalid(_("Each line needs a name, then %(separator)s, then a value.", separator=separator))
    return {name.strip(): value.strip() for name, _found, value in pairs}


def _given(entry: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if value}
