"""Says which stored values each form is drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.core.controls import ToolSettings
from glassdesk.features.servers import queries
from glassdesk.store import access, servers
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import ServerRow
from glassdesk.web.staleness import SubmittedForm


def of_switch(row: ServerRow) -> object:
    """Returns the state behind a server's switch. An admin who switches it on must also have seen who gets it."""
    return row.enabled, row.sealed_config, row.audience


@reading
def of_server_form(session: Session, name: str) -> object:
    """Returns the state behind a server's form, or None if no server has this name."""
    row = servers.find(session, name)
    if row is None:
        return None
    return row.sealed_config, row.audience


def of_tool_form(own_settings: dict[str, object]) -> object:
    """Returns the state behind a tool's form. That omits the policy, which is set on its server's page."""
    return {name: value for name, value in own_settings.items() if name != "policy"}


def of_effects(snapshot: access.AccessSnapshot, server: str) -> object:
    """Returns the state behind the suggestions: the accepted version of each tool, and what admins have said of it."""
    names = sorted(tool for owner, tool in snapshot.pins if owner == server)
    tools = [(name, sorted(snapshot.pins[server, name]), snapshot.settings_of(server, name).effect) for name in names]
    return tools, snapshot.settings_of(server).untrusted


def read_effects(session: Session, sent: SubmittedForm) -> object:
    return of_effects(access.read_set_up(session), sent["server"])


def read_switch(session: Session, sent: SubmittedForm) -> object:
    return of_switch(servers.get_by_name(session, sent["name"]))


def read_switch_and_dependants(session: Session, sent: SubmittedForm) -> object:
    return read_switch(session, sent), queries.dependants_by_server(session)[sent["name"]]


def read_settings(session: Session, sent: SubmittedForm) -> ToolSettings:
    """Reads the settings of the tool that the form names, or those of the whole server if it names none."""
    snapshot = access.read_set_up(session)
    server = servers.get_by_name(session, sent["name"])
    return snapshot.settings_of(server.name, sent["tool"])


def read_server_form(session: Session, sent: SubmittedForm) -> object:
    return of_server_form(session, sent["name"].strip())


def read_tool_form(session: Session, sent: SubmittedForm) -> object:
    snapshot = access.read_set_up(session)
    return of_tool_form(snapshot.settings.get((sent["server"], sent["tool"]), {}))
