"""Keeps one MCP session open, and sends requests on it.

The SDK's cancel scopes need one task to open and close a session. So an owner task holds the session, and pings it.
A server that refuses the handshake is spoken to in revision 2026-07-28, for which the SDK only matches replies to
requests. Such a server has no `ping`, and is asked `server/discover` in its place.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from mcp import ClientSession, McpError, types

from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.config.server_config import Transport
from glassdesk.toolbox.mcp.callbacks import Callbacks, handle_requests_concurrently
from glassdesk.toolbox.mcp.errors import Refused, as_call_failure
from glassdesk.toolbox.mcp.exchanges import Exchanges
from glassdesk.toolbox.mcp.extensions import announce_extensions
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.lifetime import Lifetime
from glassdesk.toolbox.mcp.stateless import discovery, rounds, wire
from glassdesk.toolbox.mcp.stateless.subscription import Subscription
from glassdesk.toolbox.mcp.transports import TransportOptions, open_session

Json = dict[str, Any]

CONNECT_SECONDS = 60
# While a call is under way, a ping is how we learn that the server has died.
PING_SECONDS = 15
BUSY_PING_SECONDS = 1
# Many servers block while a tool runs. One that stays silent for this long with nothing to do has hung.
SILENCE_SECONDS = 30
# A restarted server has forgotten the session, and says so with either of these HTTP statuses.
_UNKNOWN_SESSION = (400, 404)


class Connection:
    def __init__(
        self,
        identity: Identity,
        on_change: Callable[[], None],
        on_output: Callable[[str], None],
        is_shared: bool,
        idle_seconds: float | None = None,
    ) -> None:
        """Starts to connect in the background.

        `on_change` is called when one of the server's lists has changed, and when the connection is lost.
        `on_output` takes lines for admins. If users share the connection, what names no call goes only there.
        With `idle_seconds`, it closes after that long without a request, and sends no pings meanwhile.
        """
        self.capabilities = types.ServerCapabilities()
        self.instructions = ""
        self.subscription = Subscription(on_change)
        self.latency_ms: float | None = None
        self.used_at = time.monotonic()
        self._identity = identity
        self._on_change = on_change
        self._idle_seconds = idle_seconds
        callbacks = Callbacks(on_change, on_output, identity.scrub, is_shared)
        self._lifetime = Lifetime(on_change, identity.scrub, is_shared)
        self._exchanges = Exchanges(self._lifetime, callbacks, identity.scrub)
        self._transport_options = TransportOptions(
            session_options=callbacks.session_options,
            auth=identity,
            on_failure=self._exchanges.on_failure,
            on_output=lambda line: on_output(identity.scrub(line)),
            on_subscribed=self.subscription.on_acknowledged,
            large_replies=self._exchanges.large_replies,
            large_arguments=self._exchanges.large_arguments,
        )
        self._session: ClientSession | None = None
        self._in_flight = 0
        self._owner = asyncio.create_task(self._own_session())

    @property
    def failure(self) -> NotSent:
        return self._lifetime.failure

    @property
    def last_stderr_line(self) -> str:
        return self._lifetime.last_stderr_line

    @property
    def is_stateless(self) -> bool:
        return self._exchanges.is_stateless

    @property
    def is_usable(self) -> bool:
        return not (self._lifetime.is_closing or self._lifetime.has_ended)

    @property
    def is_busy(self) -> bool:
        return self.is_usable and (self._in_flight > 0 or self._session is None)

    async def wait_for_session(self) -> ClientSession:
        await self._lifetime.changes.until(lambda: self._session or self._lifetime.has_ended)
        if self._session is None or not self.is_usable:
            raise self.failure.with_traceback(None)
        return self._session

    async def request(
        self,
        method: str,
        params: Json,
        seconds: float,
        context: CallContext | None = None,
        input_schema: Json | None = None,
    ) -> Json:
        """Returns a request's result. Raises `NotSent` or `NoReply`, or `McpError` if that is the server's reply.

        A tool's `input_schema` says which of its arguments are repeated in headers.
        """
        session = await self.wait_for_session()

        async def send(params: Json) -> Json:
            try:
                return await self._exchanges.send(session, method, params, seconds, context, input_schema)
            except (Refused, McpError) as error:
                # The error may have another cause. If the session is gone, a ping is refused as well, and ends it.
                if _may_have_lost_session(error):
                    with suppress(NotSent, NoReply):
                        await self._ping(session)
                    if self._lifetime.has_ended and isinstance(error, McpError):
                        raise NotSent(self.failure) from error
                raise

        self._in_flight += 1
        if self._in_flight == 1:
            self._lifetime.changes.notify()
        try:
            if not self.is_stateless:
                return await send(params)
            reply = await rounds.send_until_complete(send, params, context, self._identity.scrub)
            if method.endswith("/list") and self.is_usable:
                self.subscription.note_list(method, reply)
                self.subscription.start(self.capabilities, partial(self._exchanges.send, session, wire.LISTEN))
            return reply
        finally:
            self._in_flight -= 1
            self.used_at = time.monotonic()
            if not self._in_flight:
                self._lifetime.changes.notify()

    async def close(self) -> None:
        """Closes the session, once the requests that are under way have finished."""
        self._lifetime.is_closing = True
        self._lifetime.changes.notify()
        if self._session is None and not self._lifetime.has_ended:
            self._lifetime.end(self.failure)
            self._owner.cancel()
        await asyncio.wait([self._owner])

    async def _own_session(self) -> None:
        """Tries each transport in turn, and holds the session of the first that works until it ends."""
        failure: Exception | None = None
        try:
            for transport in self._transports():
                try:
                    return await self._hold_in_either_revision(transport)
                except Exception as error:  # noqa: BLE001
                    latest = as_call_failure(error)
                wants_credentials = isinstance(latest, Refused) and latest.wants_credentials
                if self._session or self._lifetime.has_ended or wants_credentials:
                    failure = latest
                    break
                # If no transport works, the first one's failure is the most telling.
                failure = failure or latest
        finally:
            self._lifetime.end(failure or self.failure)

    def _transports(self) -> tuple[Transport, ...]:
        """Returns the transports to try. They depend on the address, which may stand in a variable."""
        try:
            return self._identity.resolve_config().transports
        except NotSent:  # connecting will say why
            return self._identity.config.transports

    async def _hold_in_either_revision(self, transport: Transport) -> None:
        """Tries the handshake first, so that a server of an older revision is sent nothing that it does not know."""
        self._exchanges.is_stateless = False
        try:
            return await self._hold_session(transport)
        except Exception as error:
            if self._session or self._lifetime.has_ended or transport == "sse" or not discovery.may_be_stateless(error):
                raise
            refusal = error
        self._exchanges.is_stateless = True
        try:
            await self._hold_session(transport)
        except Exception as error:
            if self._session:
                raise
            raise discovery.more_telling(refusal, error) from None

    async def _hold_session(self, transport: Transport) -> None:
        async with (
            asyncio.timeout(CONNECT_SECONDS) as connecting,
            open_session(
                self._identity.resolve_config(), transport, self._transport_options, self.is_stateless
            ) as session,
        ):
            handle_requests_concurrently(session)
            await self._greet(session)
            connecting.reschedule(None)
            self._session = session
            self._lifetime.changes.notify()
            try:
                await self._keep_alive(session)
            except (NotSent, NoReply) as error:
                self._lifetime.end(error)  # at once, since closing the transport can take seconds
            finally:
                await self.subscription.close()

    async def _greet(self, session: ClientSession) -> None:
        if self.is_stateless:
            await self._discover(session, CONNECT_SECONDS)
            return
        announce_extensions(session)
        initialized = await self._exchanges.race(session, session.initialize, CONNECT_SECONDS)
        self.capabilities = initialized.capabilities
        self.instructions = initialized.instructions or ""

    async def _discover(self, session: ClientSession, seconds: float) -> None:
        """Asks what the server can do. That may change at any time, since a new release ends no session."""
        found = discovery.read_discovery(await self._exchanges.send(session, wire.DISCOVER, {}, seconds))
        before = (self.capabilities, self.instructions)
        self.capabilities = found.capabilities
        self.instructions = found.instructions or ""
        if self._session and before != (self.capabilities, self.instructions):
            self._on_change()

    async def _keep_alive(self, session: ClientSession) -> None:
        """Pings the server until the connection is closed, has been idle for too long, or has gone silent."""

        def is_finished() -> bool:
            return self._lifetime.has_ended or (self._lifetime.is_closing and not self._in_flight)

        last_heard_at = None
        while not is_finished():
            if self._in_flight or not self._idle_seconds:
                was_answered = await self._ping(session)
                # Silence counts only for a server that has answered a ping before, and has no request to work on.
                if was_answered or (last_heard_at and self._in_flight):
                    last_heard_at = time.monotonic()
                elif last_heard_at and time.monotonic() - max(last_heard_at, self.used_at) > SILENCE_SECONDS:
                    raise NoReply(_("it has stopped answering"))
            elif time.monotonic() - self.used_at > self._idle_seconds:
                self._lifetime.is_closing = True
            pause = min(PING_SECONDS, self._idle_seconds or PING_SECONDS)
            await self._lifetime.changes.until(lambda: is_finished() or self._in_flight, pause)
            await self._lifetime.changes.until(is_finished, BUSY_PING_SECONDS)

    async def _ping(self, session: ClientSession) -> bool:
        """Sends a ping, and says whether it was answered. It ends a session that the server does not know."""
        began = time.perf_counter()
        try:
            if self.is_stateless:
                await self._discover(session, BUSY_PING_SECONDS)
            else:
                await self._exchanges.send(session, "ping", {}, BUSY_PING_SECONDS)
        except (Refused, McpError) as error:
            if _may_have_lost_session(error):
                self._lifetime.end(NotSent(_("it has forgotten the session")))
        except (NotSent, NoReply):
            return False
        self.latency_ms = (time.perf_counter() - began) * 1000
        return True


def _may_have_lost_session(error: Refused | McpError) -> bool:
    """Says whether this is what a server answers that has restarted, perhaps with another revision."""
    if isinstance(error, Refused):
        return error.status in _UNKNOWN_SESSION
    return error.error.code == wire.UNSUPPORTED_PROTOCOL_VERSION
