"""Opens the app of a step for its owner, and takes the app's calls through the gate."""

from dataclasses import dataclass

from glassdesk.core.apps import APP
from glassdesk.core.errors import Forbidden, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin, Step
from glassdesk.core.tools import Arguments, Tool, proper_name, title
from glassdesk.core.users import User
from glassdesk.features.apps import queries
from glassdesk.gate.catalogue import available_tool_of
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import Sessions
from glassdesk.runtime.single_calls import single_call_kind
from glassdesk.store import files, threads
from glassdesk.store.db.database import Database
from glassdesk.toolbox.mcp.apps import Page
from glassdesk.toolbox.toolbox import Toolbox

# A request for a call's result is answered after this long at the latest, since proxies drop one that stays silent.
WAIT_SECONDS = 20


@dataclass(frozen=True)
class OpenApp:
    """An open app is an app that its user may see now, with the step that shows it."""

    step: Step
    thread_id: str
    tool: Tool
    page: Page
    allowed_domains: list[str]  # by an admin


@dataclass(frozen=True)
class Ended:
    """This says how an app's call has ended. It has a reply in JSON if the server gave one, and always a text."""

    reply: str | None
    text: str
    is_error: bool


@dataclass(frozen=True)
class Apps:
    db: Database
    gate: Gate
    toolbox: Toolbox
    sessions: Sessions

    async def open(self, user: User, step_id: str) -> OpenApp:
        """Returns the step's app, or raises an error that says why it cannot be shown."""
        step, thread_id = await self.db.run(queries.get_opening_step, user.id, step_id)
        await self.toolbox.settled(user)
        server = self.toolbox.named(step.server, user)
        access = await self.gate.catalogue.access_of(user, step.server)
        listing = server.listing_for(user)
        if listing is None or not access.switches.get(step.server):
            raise NotFound(
                _("This app cannot be shown while %(server)s is not connected.", server=proper_name(step.server))
            )
        app = listing.apps.get(step.tool)
        if app is None:
            raise NotFound(
                _("%(server)s did not supply this app. The step has the result.", server=proper_name(step.server))
            )
        available = available_tool_of(self.toolbox, app.tool, access)
        if available.is_withheld:
            raise Forbidden(_("This app has changed. It is withheld until an admin accepts the change."))
        if not available.is_usable:
            raise Forbidden(_("An admin has switched this app off. The step has the result."))
        tool = next(tool for tool in listing.tools if tool.name == step.tool)
        return OpenApp(step, thread_id, tool, app.page, available.settings.app_domains or [])

    async def read_reply(self, user: User, step: Step) -> str | None:
        """Returns the server's reply to a step, masked, as JSON."""
        file = step.app_reply
        if file is None:
            return None
        stored = await self.db.run(files.get_owned, user.id, file.id)
        return stored.content.decode(errors="replace")

    async def start_call(self, user: User, thread_id: str, step_id: str, tool: str, arguments: Arguments) -> Run:
        """Starts a run that makes an app's call. The server is the step's, whatever the app says."""
        app = await self.open(user, step_id)
        if app.thread_id != thread_id:
            raise queries.no_such_app_error()
        server = app.step.server
        # The name becomes part of the run's message, so it must not be words of the app's own choosing.
        if tool not in [each.name for each in self.toolbox.named(server).tools_for(user)]:
            raise Invalid(_("%(server)s has no tool named %(tool)s.", server=server, tool=tool[:100]))
        origin = Origin(source=step_id, title=title(server, app.step.tool), note=_("from the app"))
        call = Call(server, tool, arguments, origins=dict.fromkeys(arguments, origin))
        return await self.sessions.start_kind(
            single_call_kind(call, self.gate),
            user,
            _("From the app: %(call)s", call=title(server, tool)),
            caller=APP,
            thread_id=thread_id,
            mode=await self.db.run(threads.get_mode, user.id, thread_id),
        )

    async def wait_for_end(self, user: User, run_id: str) -> Ended | None:
        """Returns how a call has ended, or None if it still runs or waits for a person."""
        feed = await self.sessions.feed(user, run_id)
        await feed.until(lambda: False, WAIT_SECONDS)  # this returns early if the run ends
        report = await self.sessions.report(user, run_id)
        if report.status in ("running", "waiting"):
            return None
        if not report.steps:
            return Ended(None, report.error or _("This was stopped."), is_error=True)
        step = report.steps[0]
        return Ended(await self.read_reply(user, step), step.result or "", is_error=step.status not in SUCCEEDED)
