"""One MCP server: its health, and who is connected to it."""

import asyncio
import logging
import time
from collections import deque
from datetime import UTC, datetime
from typing import Literal

from mcp import McpError

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, NoReply, NotSent, Result, Tool
from glassdesk.core.users import Audience, User
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config import launch
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp import calls, credential_prompts, synthetic_tools
from glassdesk.toolbox.mcp.connection import Connection
from glassdesk.toolbox.mcp.errors import Refused, ended_saying
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.mcp.user_connection import UserConnection

log = logging.getLogger(__name__)

Status = Literal["connecting", "up", "down", "off"]

IDLE_SECONDS = 300
LONGEST_RETRY_SECONDS = 15
# Users' own connections to one server. Past that, the one that has been idle longest is closed.
MAX_CONNECTIONS, MAX_PROCESSES = 1000, 32
STDERR_LINES = 40
# How often one call may ask a person for credentials.
MAX_ASKS = 2


class Server:
    """Lives as long as its switch and configuration stay the same."""

    builtin = False

    def __init__(
        self, name: str, config: ServerConfig, enabled: bool, db: Database, settings: Settings, changes: Signal
    ) -> None:
        self.name, self.config, self.enabled = name, config, enabled
        self.audience: Audience | None = None
        self.status: Status = "connecting" if enabled else "off"
        self.error: str | None = None
        self.last_error: tuple[datetime, str] | None = None
        self.stderr: deque[str] = deque(maxlen=STDERR_LINES)
        self.needs_credentials = bool(config.inputs)  # even to list its tools
        self._db, self._settings, self._changes = db, settings, changes
        self._news = asyncio.Event()
        self._gives_links = False
        # It watches the server's health, and if the server is shared, it carries the calls.
        self.own = UserConnection(Identity(db, name, config), self._connect_own)
        self._seats: dict[str, UserConnection] = {}
        self._keeper = asyncio.create_task(self._keep_connected()) if enabled else None

    @property
    def latency_ms(self) -> float | None:
        return self.own.connection.latency_ms if self.own.connection and self.status == "up" else None

    @property
    def versions(self) -> list[Tool]:
        """Each tool as it has shown it to anyone."""
        listings = {id(seat.listing): seat.listing for seat in (self.own, *self._seats.values()) if seat.listing}
        offered = [synthetic_tools.tools_with(listing, self.name, self._gives_links) for listing in listings.values()]
        every = [tool for tools in offered for tool in tools]
        return [tool for tool in every if tool.for_model or tool.is_builtin or tool.name == synthetic_tools.GET_PROMPT]

    @property
    def tools(self) -> list[Tool]:
        """One version of each, for an admin to rule on."""
        return list({tool.name: tool for tool in self.versions}.values())

    def tools_for(self, user: User | None) -> list[Tool]:
        return synthetic_tools.tools_with(self.listing_for(user), self.name, self._gives_links)

    def listing_for(self, user: User | None) -> Listing | None:
        """None until they have given the credentials that it needs."""
        if (seat := self._seats.get(user.id if user else "")) and seat.listing and seat.identity.is_personal:
            return seat.listing
        return None if self.needs_credentials else self.own.listing

    def is_for(self, user: User) -> bool:
        return self.audience is None or self.audience.includes(user.name, user.groups)

    async def seat_of(self, user: User) -> UserConnection:
        if not self.config.is_per_user:
            return self.own
        if user.id not in self._seats:
            identity = self.own.identity
            if not identity.is_the_apps:
                await (identity := Identity(self._db, self.name, self.config, user.id)).load()
            self._seats.setdefault(user.id, UserConnection(identity, self._connect_user))
        elif self._db.is_shared and (self.needs_credentials or self._seats[user.id].identity.is_personal):
            await self._seats[user.id].identity.load()  # they may have been given or withdrawn at another replica
        return self._seats[user.id]

    async def call(self, tool: Tool, arguments: Arguments, requester: CallContext) -> Result:
        """Sends a call again only if it certainly did not run: with credentials, or in a new session."""
        seat, asks, may_reconnect = await self.seat_of(requester.user), 0, True
        while True:
            connection = seat.connected()
            try:
                result = await calls.call(seat, tool, arguments, requester, self._settings.tool_seconds)
                break
            except NotSent as error:
                if (
                    isinstance(error, Refused)
                    and credential_prompts.person_can_mend(error, self.config)
                    and asks < MAX_ASKS
                ):
                    asks += 1
                    await credential_prompts.obtain(seat.identity, error, requester, self._settings.redirect_uri)
                elif may_reconnect and not connection.usable and not asks:
                    may_reconnect = False
                else:
                    if asks and self.config.inputs and not connection.usable:  # they may be why it cannot start
                        await seat.forget()
                    raise self._noted(error, seat) from None
            except NoReply as error:
                raise self._noted(error, seat) from None
            await requester.sending_again()
        self._gives_links |= bool(result.links)
        if asks:
            seat.list_soon(again=tool.name != synthetic_tools.CONNECT)
            self._changes.notify()
        return result

    async def refresh(self) -> bool:
        """Lists what it offers again on the kept connections, and says whether that worked."""
        if self.status != "up":
            return False
        self._list_seats_again()
        try:
            if not self.needs_credentials:
                await self.own.list()
        except (NotSent, NoReply, McpError):
            return False
        self._changes.notify()
        return True

    def list_again(self) -> None:
        self._list_seats_again()
        self._news.set()

    async def unseat(self, user: User) -> None:
        if seat := self._seats.pop(user.id, None):
            await seat.close()

    async def close(self) -> None:
        self.enabled = False
        await stop(self._keeper)
        await asyncio.gather(*(seat.close() for seat in (self.own, *self._seats.values())))

    def _list_seats_again(self) -> None:
        for seat in self._seats.values():
            seat.list_soon(again=True)

    def _connect_own(self, seat: UserConnection) -> Connection:
        if not self.enabled:
            raise NotSent(_("it was switched off or changed"))
        return Connection(seat.identity, self._news.set, self._note_stderr, is_shared=True)

    def _connect_user(self, seat: UserConnection) -> Connection:
        def on_news() -> None:
            if not seat.identity.is_personal:
                self._news.set()
            elif connection.usable:
                seat.list_soon(again=True)

        if not self.enabled:
            raise NotSent(_("it was switched off or changed"))
        self._make_room()
        connection = Connection(seat.identity, on_news, self._note_stderr, is_shared=False, idle_seconds=IDLE_SECONDS)
        return connection

    def _make_room(self) -> None:
        live = {seat: seat.connection for seat in self._seats.values() if seat.connection and seat.connection.usable}
        if len(live) >= (most := MAX_CONNECTIONS if self.config.url else MAX_PROCESSES):
            if not (idle := [seat for seat, connection in live.items() if not connection.busy]):
                raise NotSent(_("it is working for %(n)d users already, so try again shortly", n=most))
            min(idle, key=lambda seat: live[seat].used_at).hang_up()

    async def _keep_connected(self) -> None:
        delay, lost_at = 0.5, 0.0
        while True:
            began = time.monotonic()
            try:
                await self._keep_listed()
            except (NotSent, NoReply, McpError) as error:
                if credential_prompts.person_can_mend(error, self.config):
                    self.needs_credentials = True
                    self._report("up")
                    delay = LONGEST_RETRY_SECONDS * 4
                elif self.status == "up" and time.monotonic() - lost_at > LONGEST_RETRY_SECONDS:
                    # It may only have restarted. Calls wait for the new connection, and are not turned away.
                    lost_at, delay = time.monotonic(), 0
                    self._noted(self._for_admins(error), self.own)
                else:
                    self._report("down", str(self._noted(self._for_admins(error), self.own)))
                    delay = 0.5 if time.monotonic() - began > LONGEST_RETRY_SECONDS else delay
                    delay = min(max(delay * 2, 0.5), LONGEST_RETRY_SECONDS)
            if self.own.connection and not self.own.connection.busy:
                self.own.hang_up()
            await asyncio.sleep(delay)

    async def _keep_listed(self) -> None:
        """Until the connection fails."""
        if self.config.inputs and self.config.command:
            launch.command_line(launch.filled(self.config, {}))  # all that can be checked without a user
        connection = self.own.connected()
        while True:
            self._news.clear()
            await connection.ready()
            await self.own.list()
            self.needs_credentials = False
            self._report("up")
            await self._news.wait()
            await asyncio.sleep(0.1)  # a burst of news needs one listing
            if (latest := self.own.connection) and latest.usable:
                connection = latest  # a call or a refresh may have replaced the one that was lost

    def _report(self, status: Status, error: str | None = None) -> None:
        if error and error != self.error:
            log.warning("The server %s is down: %s", self.name, error)
        self.status, self.error = status, error
        self._changes.notify()

    def _for_admins(self, error: Exception) -> Exception:
        """Gives a new error, since calls that are under way raise the same one to their users."""
        connection = self.own.connection
        return NotSent(ended_saying(connection.last_words)) if connection and connection.last_words else error

    def _noted(self, error: Exception, seat: UserConnection) -> Exception:
        error.args = (seat.identity.scrub(str(error)),)
        self.last_error = (datetime.now(UTC), str(error))
        return error

    def _note_stderr(self, line: str) -> None:
        if line:
            self.stderr.append(line[:500])
