"""Watches the health of one MCP server, and holds its users' connections."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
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
from glassdesk.toolbox.mcp.errors import Refused, describe_exit
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.mcp.user_connection import UserConnection

log = logging.getLogger(__name__)

Status = Literal["connecting", "up", "down", "off"]

# A user's own connection is closed after this long without a request.
IDLE_SECONDS = 300
SHORTEST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 15
# Users can have this many connections of their own to a server at an address, or to one that runs as a process.
# Past that, the one that has been idle longest is closed.
MAX_CONNECTIONS = 1000
MAX_PROCESSES = 32
STDERR_LINES = 40
# One call may ask a person for credentials this often.
MAX_CREDENTIAL_PROMPTS = 2


class Server:
    """A server lives as long as its switch and its configuration stay the same."""

    builtin = False

    def __init__(
        self, name: str, config: ServerConfig, enabled: bool, db: Database, settings: Settings, changes: Signal
    ) -> None:
        self.name = name
        self.config = config
        self.enabled = enabled
        self.audience: Audience | None = None
        self.is_sample = False  # it is one of the sample company's, as it was shipped
        self.status: Status = "connecting" if enabled else "off"
        self.error: str | None = None
        self.last_error: tuple[datetime, str] | None = None
        self.stderr: deque[str] = deque(maxlen=STDERR_LINES)
        self.needs_credentials = bool(config.inputs)  # even to list its tools
        self._db = db
        self._settings = settings
        self._changes = changes
        self._listing_is_stale = asyncio.Event()
        self._gives_links = False
        # Glassdesk's own connection watches the server's health. If the server is shared, it also carries the calls.
        self.own = UserConnection(Identity(db, name, config), self._connect_own)
        self._user_connections: dict[str, UserConnection] = {}  # by the user's id
        self._keeper = asyncio.create_task(self._keep_connected()) if enabled else None

    @property
    def latency_ms(self) -> float | None:
        if self.own.connection and self.status == "up":
            return self.own.connection.latency_ms
        return None

    @property
    def listings(self) -> list[Listing]:
        """Returns each listing that the server has given to anyone."""
        return list({id(each.listing): each.listing for each in self._all_connections() if each.listing}.values())

    @property
    def versions(self) -> list[Tool]:
        """Returns each version of each tool that the server has listed to anyone."""
        tools = []
        for listing in self.listings:
            tools += synthetic_tools.tools_with(listing, self.name, self._gives_links)
        return [tool for tool in tools if tool.for_model or tool.name != synthetic_tools.READ_RESOURCE]

    @property
    def tools(self) -> list[Tool]:
        """Returns one version of each tool, for an admin to rule on."""
        return list({tool.name: tool for tool in self.versions}.values())

    def tools_for(self, user: User | None) -> list[Tool]:
        return synthetic_tools.tools_with(self.listing_for(user), self.name, self._gives_links)

    def listing_for(self, user: User | None) -> Listing | None:
        """Returns what the server offers this user, or None until they have given the credentials that it needs."""
        if user:
            user_connection = self._user_connections.get(user.id)
            if user_connection and user_connection.listing and user_connection.identity.is_personal:
                return user_connection.listing
        if self.needs_credentials:
            return None
        return self.own.listing

    def is_for(self, user: User) -> bool:
        return self.audience is None or self.audience.includes(user.name, user.groups)

    async def connection_for(self, user: User) -> UserConnection:
        """Returns the connection that carries this user's calls. For a shared server, that is Glassdesk's own."""
        if not self.config.is_per_user:
            return self.own
        known = self._user_connections.get(user.id)
        if known is None:
            identity = await self._load_identity(user)
            # Another call of this user's may have added one meanwhile.
            self._user_connections.setdefault(user.id, UserConnection(identity, self._connect_user))
        elif self._db.is_shared and (self.needs_credentials or known.identity.is_personal):
            await known.identity.load()  # credentials may have been given or withdrawn at another replica
        return self._user_connections[user.id]

    async def call(self, tool: Tool, arguments: Arguments, context: CallContext) -> Result:
        """Makes a call. It is sent again, with credentials or in a new session, only if it certainly did not run."""
        user_connection = await self.connection_for(context.user)
        prompts = 0
        may_reconnect = True
        while True:
            connection = user_connection.ensure_connected()
            try:
                result = await calls.call(user_connection, tool, arguments, context, self._settings.tool_seconds)
                break
            except NotSent as error:
                if (
                    isinstance(error, Refused)
                    and credential_prompts.can_user_authorize(error, self.config)
                    and prompts < MAX_CREDENTIAL_PROMPTS
                ):
                    prompts += 1
                    await credential_prompts.obtain(
                        user_connection.identity, error, context, self._settings.redirect_uri
                    )
                elif may_reconnect and not connection.is_usable and not prompts:
                    may_reconnect = False
                else:
                    if prompts and self.config.inputs and not connection.is_usable:
                        # The values that the user has just given may be why the server cannot start.
                        await user_connection.forget_credentials()
                    raise self._record_error(error, user_connection) from None
            except NoReply as error:
                raise self._record_error(error, user_connection) from None
            await context.sending_again()
        if result.links:
            self._gives_links = True
        if prompts:
            user_connection.list_soon(again=tool.name != synthetic_tools.CONNECT)
            self._changes.notify()
        return result

    async def refresh(self) -> bool:
        """Lists what the server offers again on the open connections, and says whether that worked."""
        if self.status != "up":
            return False
        self._list_again_for_users()
        try:
            if not self.needs_credentials:
                await self.own.fetch_listing()
        except (NotSent, NoReply, McpError):
            return False
        self._changes.notify()
        return True

    def list_again(self) -> None:
        """Has what the server offers listed again in the background."""
        self._list_again_for_users()
        self._listing_is_stale.set()

    async def close_user_connection(self, user: User) -> None:
        user_connection = self._user_connections.pop(user.id, None)
        if user_connection:
            await user_connection.close()

    async def close(self) -> None:
        self.enabled = False
        await stop(self._keeper)
        await asyncio.gather(*(each.close() for each in self._all_connections()))

    def _all_connections(self) -> list[UserConnection]:
        return [self.own, *self._user_connections.values()]

    async def _load_identity(self, user: User) -> Identity:
        if self.own.identity.uses_client_credentials:  # then one token serves all users
            return self.own.identity
        identity = Identity(self._db, self.name, self.config, user.id)
        await identity.load()
        return identity

    def _list_again_for_users(self) -> None:
        for user_connection in self._user_connections.values():
            user_connection.list_soon(again=True)

    def _connect_own(self, own: UserConnection) -> Connection:
        self._check_enabled()
        return Connection(own.identity, self._listing_is_stale.set, self._record_output, is_shared=True)

    def _connect_user(self, user_connection: UserConnection) -> Connection:
        identity = user_connection.identity

        def on_change() -> None:
            if not identity.is_personal:
                self._listing_is_stale.set()
            elif connection.is_usable:
                user_connection.list_soon(again=True)

        self._check_enabled()
        self._make_room()
        connection = Connection(identity, on_change, self._record_output, is_shared=False, idle_seconds=IDLE_SECONDS)
        return connection

    def _check_enabled(self) -> None:
        if not self.enabled:
            raise NotSent(_("it was switched off or changed"))

    def _make_room(self) -> None:
        """Closes the connection that has been idle longest, if users have as many open as they may."""
        live = {
            each: each.connection
            for each in self._user_connections.values()
            if each.connection and each.connection.is_usable
        }
        limit = MAX_CONNECTIONS if self.config.url else MAX_PROCESSES
        if len(live) < limit:
            return
        idle = [each for each, connection in live.items() if not connection.is_busy]
        if not idle:
            raise NotSent(_("it is working for %(n)d users already, so try again shortly", n=limit))
        longest_idle = min(idle, key=lambda each: live[each].used_at)
        longest_idle.disconnect()

    async def _keep_connected(self) -> None:
        """Connects again after each failure, and waits longer the more often that fails."""
        delay = SHORTEST_RETRY_SECONDS
        lost_at = 0.0
        while True:
            began = time.monotonic()
            try:
                await self._keep_listed()
            except (NotSent, NoReply, McpError) as error:
                if credential_prompts.can_user_authorize(error, self.config):
                    self.needs_credentials = True
                    self._set_status("up")
                    delay = LONGEST_RETRY_SECONDS * 4
                elif self.status == "up" and time.monotonic() - lost_at > LONGEST_RETRY_SECONDS:
                    # It may only have restarted. Calls wait for the new connection, and are not turned away.
                    lost_at = time.monotonic()
                    delay = 0
                    self._record_error(self._error_for_admins(error), self.own)
                else:
                    recorded = self._record_error(self._error_for_admins(error), self.own)
                    self._set_status("down", str(recorded))
                    delay = _next_delay(delay, seconds_tried=time.monotonic() - began)
            if self.own.connection and not self.own.connection.is_busy:
                self.own.disconnect()
            await asyncio.sleep(delay)

    async def _keep_listed(self) -> None:
        """Lists what the server offers, and again when that changes or expires, until the connection fails."""
        if self.config.inputs and self.config.command:
            # This raises if the command cannot be found, which is all that can be checked without a user.
            launch.command_line(launch.fill_variables(self.config, {}))
        connection = self.own.ensure_connected()
        while True:
            self._listing_is_stale.clear()
            await connection.wait_for_session()
            await self.own.fetch_listing()
            self.needs_credentials = False
            self._set_status("up")
            with suppress(TimeoutError):
                async with asyncio.timeout(connection.subscription.keep_seconds):
                    await self._listing_is_stale.wait()
            await asyncio.sleep(0.1)  # so that a burst of notifications leads to one listing
            latest = self.own.connection
            if latest and latest.is_usable:
                connection = latest  # a call or a refresh may have replaced the one that was lost

    def _set_status(self, status: Status, error: str | None = None) -> None:
        if error and error != self.error:
            log.warning("The server %s is down: %s", self.name, error)
        self.status = status
        self.error = error
        self._changes.notify()

    def _error_for_admins(self, error: Exception) -> Exception:
        """Returns an error that quotes the last line of stderr, if the server's process left one.

        That is a new error, since the calls that are under way raise the given one to their users.
        """
        connection = self.own.connection
        if connection and connection.last_stderr_line:
            return NotSent(describe_exit(connection.last_stderr_line))
        return error

    def _record_error(self, error: Exception, user_connection: UserConnection) -> Exception:
        """Takes the secrets out of an error, keeps it as the server's last one, and returns it."""
        error.args = (user_connection.identity.scrub(str(error)),)
        self.last_error = (datetime.now(UTC), str(error))
        return error

    def _record_output(self, line: str) -> None:
        if line:
            self.stderr.append(line[:500])


def _next_delay(delay: float, seconds_tried: float) -> float:
    """Doubles the wait before the next attempt. After an attempt that lasted long, the waits start over."""
    if seconds_tried > LONGEST_RETRY_SECONDS:
        delay = SHORTEST_RETRY_SECONDS
    return min(max(delay * 2, SHORTEST_RETRY_SECONDS), LONGEST_RETRY_SECONDS)
