"""This form adds, edits and tests one server, and chooses who gets it."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.servers import form_state
from glassdesk.features.servers.pages import addresses
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.runtime.accounts import Accounts
from glassdesk.text.name_lists import split_names
from glassdesk.toolbox.config.file import as_entry, parse_entry
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to
from glassdesk.web.staleness import unchanged
from glassdesk.web.views.wording import describe_server_state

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

    def as_config(self, before: ServerConfig | None) -> ServerConfig:
        """Returns the configuration that the form describes. `before` is the one that it replaces, if any."""
        args = self._parse_args(before)
        entry: dict[str, Any]
        if self.kind == "address":
            oauth = self._oauth_entry(before)
            entry = {"url": self.url, "type": self.type, "headers": _parse_pairs(self.headers, ":"), "oauth": oauth}
        else:
            entry = {"command": self.command, "args": args, "cwd": self.cwd, "env": _parse_pairs(self.env, "=")}
        entry = _omit_empty(entry)
        if self.per_user:
            entry["perUser"] = self.per_user == "yes"
        input_labels = before.input_labels if before else {}
        try:
            return parse_entry(self.name, entry, before, input_labels)
        except Invalid as error:
            raise Invalid(_("This cannot be used: %(cause)s.", cause=error)) from None

    def _oauth_entry(self, before: ServerConfig | None) -> dict[str, Any]:
        """Returns the OAuth client. Those of its fields that only a file can set are kept."""
        kept = as_entry(before).get("oauth", {}) if before else {}
        typed = {"clientId": self.client_id, "clientSecret": self.client_secret}
        return {name: value for name, value in kept.items() if name not in typed} | _omit_empty(typed)

    def _parse_args(self, before: ServerConfig | None) -> list[str]:
        """Returns the command's arguments. Those that do not fit one to a line can be kept, but not edited."""
        shown: list[str] = as_entry(before).get("args", []) if before else []
        shown_lines = _lines_of("\n".join(shown))
        if _lines_of(self.args) == shown_lines:
            return shown
        if shown_lines != shown:
            raise Invalid(_("These arguments do not fit one to a line: to change them, paste the configuration."))
        return _lines_of(self.args)


@router.get("")
async def form(
    page: AdminPage,
    toolbox: Service[Toolbox],
    settings: Service[Settings],
    server_admin: Service[ServerAdmin],
    name: str | None = None,
) -> Response:
    if name is None:
        return _show(page, toolbox, settings, None)
    server, state = await server_admin.read_for_editing(name)
    return _show(page, toolbox, settings, server, state=state)


@router.post("", dependencies=[unchanged(form_state.read_server_form)])
async def save(
    page: AdminPage, toolbox: Service[Toolbox], accounts: Service[Accounts], form: Annotated[ServerForm, Form()]
) -> Response:
    await toolbox.catch_up()  # the secrets that the form keeps come from the toolbox's copy of the server
    config = _config_of(form, toolbox)
    audience = await accounts.audience(split_names(form.users), split_names(form.groups))
    await toolbox.save(form.name, config, audience if form.audience == "some" else None)
    return go_to(addresses.page_of(form.name))


@router.post("/test")
async def test(
    page: AdminPage, toolbox: Service[Toolbox], settings: Service[Settings], form: Annotated[ServerForm, Form()]
) -> Response:
    if not form.is_new and toolbox.named(form.name).builtin:
        tried = toolbox.named(form.name)
    else:
        config = _config_of(form, toolbox) or toolbox.named(form.name).config
        tried = await toolbox.test(form.name, config)
    if tried.status != "up":
        error = Invalid(_("The test failed: %(cause)s.", cause=describe_server_state(tried)))
        return _show(page, toolbox, settings, tried, error)
    done = _("The test passed: %(state)s. Nothing is saved yet.", state=describe_server_state(tried))
    return _show(page, toolbox, settings, tried, done=done)


def _config_of(form: ServerForm, toolbox: Toolbox) -> ServerConfig | None:
    """Returns the form's configuration, or None for a bundled server, whose command belongs to the install."""
    if form.is_new:
        if form.name in toolbox.servers:
            raise Conflict(_("There is a server named %(name)s already: choose another name.", name=form.name))
        return form.as_config(None)
    server = toolbox.named(form.name)
    if toolbox.is_bundled(server):
        return None
    return form.as_config(server.config)


def _show(
    page: PageContext,
    toolbox: Toolbox,
    settings: Settings,
    server: Server | None,
    error: Invalid | None = None,
    done: str = "",
    state: object = None,
) -> Response:
    return page.show(
        "server.html",
        error,
        done,
        server=server,
        entry=as_entry(server.config) if server else {},
        is_bundled=server is not None and toolbox.is_bundled(server),
        redirect_uri=settings.redirect_uri,
        state=state,
    )


def _lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _parse_pairs(text: str, separator: str) -> dict[str, str]:
    pairs = {}
    for line in _lines_of(text):
        name, has_separator, value = line.partition(separator)
        if not has_separator:
            raise Invalid(_("Each line needs a name, then %(separator)s, then a value.", separator=separator))
        pairs[name.strip()] = value.strip()
    return pairs


def _omit_empty(entry: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if value}
