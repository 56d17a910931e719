"""Keeps one MCP session open, and sends requests on it.

The SDK's cancel scopes need one task to open and close a session, and its calls hang when a server dies.
So an owner task holds the session and pings it, and every request races that task.
A server that refuses the handshake is spoken to in revision 2026-07-28, for which the SDK only matches replies to
requests. Such a server has no `ping`, and is asked `server/discover` in its place.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import anyio
from mcp import ClientSession, McpError, types

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.context import CallContext
from glassdesk.core.exchanges import abridge
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent, TimedOut
from glassdesk.telemetry import traces
from glassdesk.toolbox.config.server_config import Transport
from glassdesk.toolbox.mcp.callbacks import Callbacks, handle_requests_concurrently
from glassdesk.toolbox.mcp.errors import ProcessExited, Refused, as_call_failure, describe_exit
from glassdesk.toolbox.mcp.extensions import announce_extensions
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LargeReplies
from glassdesk.toolbox.mcp.stateless import discovery, rounds, wire
from glassdesk.toolbox.mcp.stateless.http import HeaderValues
from glassdesk.toolbox.mcp.stateless.subscription import Subscription
from glassdesk.toolbox.mcp.transports import TransportOptions, open_session

T = TypeVar("T")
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
        self.failure: NotSent = NotSent(_("it was disconnected"))
        self.last_stderr_line = ""  # of the server's process, if that has exited
        self.capabilities = types.ServerCapabilities()
        self.instructions = ""
        self.is_stateless = False
        self.subscription = Subscription(on_change)
        self.latency_ms: float | None = None
        self.used_at = time.monotonic()
        self._identity = identity
        self._on_change = on_change
        self._idle_seconds = idle_seconds
        self._is_shared = is_shared
        self._callbacks = Callbacks(on_change, on_output, identity.scrub, is_shared)
        self._large_replies = LargeReplies()
        self._large_arguments = LargeArguments()
        self._transport_options = TransportOptions(
            session_options=self._callbacks.session_options,
            auth=identity,
            on_failure=self._on_failure,
            on_output=lambda line: on_output(identity.scrub(line)),
            on_subscribed=self.subscription.on_acknowledged,
            large_replies=self._large_replies,
            large_arguments=self._large_arguments,
        )
        self._session: ClientSession | None = None
        self._failures: dict[Any, Exception | None] = {}  # by the id of each request under way
        self._in_flight = 0
        self._is_closing = False
        self._has_ended = False
        self._changes = Signal()
        self._owner = asyncio.create_task(self._own_session())

    @property
    def is_usable(self) -> bool:
        return not (self._is_closing or self._has_ended)

    @property
    def is_busy(self) -> bool:
        return self.is_usable and (self._in_flight > 0 or self._session is None)

    async def wait_for_session(self) -> ClientSession:
        await self._changes.until(lambda: self._session or self._has_ended)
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
                return await self._exchange(session, method, params, seconds, context, input_schema)
            except (Refused, McpError) as error:
                # The error may have another cause. If the session is gone, a ping is refused as well, and ends it.
                if _may_have_lost_session(error):
                    with suppress(NotSent, NoReply):
                        await self._ping(session)
                    if self._has_ended and isinstance(error, McpError):
                        raise NotSent(self.failure) from error
                raise

        self._in_flight += 1
        self._changes.notify()
        try:
            if not self.is_stateless:
                return await send(params)
            reply = await rounds.send_until_complete(send, params, context, self._identity.scrub)
            if method.endswith("/list") and self.is_usable:
                self.subscription.note_list(method, reply)
                self.subscription.start(self.capabilities, partial(self._exchange, session, wire.LISTEN))
            return reply
        finally:
            self._in_flight -= 1
            self.used_at = time.monotonic()
            self._changes.notify()

    async def close(self) -> None:
        """Closes the session, once the requests that are under way have finished."""
        self._is_closing = True
        self._changes.notify()
        if self._session is None and not self._has_ended:
            self._end(self.failure)
            self._owner.cancel()
        await asyncio.wait([self._owner])

    async def _exchange(
        self,
        session: ClientSession,
        method: str,
        params: Json,
        seconds: float = math.inf,
        context: CallContext | None = None,
        input_schema: Json | None = None,
    ) -> Json:
        """Sends one request, and cancels it at the server if its call is given up."""
        # The session's own methods would rewrite URIs, and raise at one odd item in a list or a result.
        request: Any = types.Request[Any, str](method=method, params=params or None)
        request_id = None

        def record(**fields: object) -> None:
            if context and context.is_witnessed:
                context.witness(abridge({"jsonrpc": "2.0", "id": request_id, **fields}, self._identity.scrub))

        async def send() -> Json:
            nonlocal request_id
            request_id = session._request_id
            headers = None
            meta = {"progressToken": request_id, **traces.make_trace_headers()} if context else {}
            if self.is_stateless:
                request.params = params | {"_meta": discovery.REQUEST_META | meta}
                headers = HeaderValues(values=wire.header_values(method, request.params, input_schema))
            elif meta:
                request.params = params | {"_meta": meta}
            record(method=method, params=request.params)
            try:
                with (
                    self._callbacks.in_flight(request_id, context),
                    self._large_replies.awaiting(request_id) as large_result,
                    self._large_arguments.with_tokens(request.params) as request.params,
                ):
                    small_result = await session.send_request(request, types.Result, metadata=headers)
            except McpError as error:
                record(error=error.error.model_dump(exclude_none=True))
                raise
            reply = large_result or small_result.model_extra or {}
            if small_result.meta:
                reply["_meta"] = small_result.meta
            record(result=reply)
            return reply

        try:
            return await self._race(session, send, seconds)
        except (asyncio.CancelledError, NoReply):
            if (context or self.is_stateless) and request_id is not None and not self._has_ended:
                await _send_cancellation(session, request_id)
            raise

    async def _race(self, session: ClientSession, send: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Waits for the reply to one request, or its failure in transport, or the connection's end."""
        request_id = None

        async def send_and_watch() -> T:
            nonlocal request_id
            request_id = session._request_id
            self._failures[request_id] = None
            return await send()

        def is_over() -> bool:
            return bool(reply.done() or self._has_ended or self._failures.get(request_id))

        reply = asyncio.create_task(send_and_watch())
        reply.add_done_callback(lambda _reply: self._changes.notify())
        try:
            if math.isinf(seconds):
                await self._changes.until(is_over)
            seconds_left = seconds
            while not is_over() and seconds_left > 0:
                tick = min(seconds_left, 1)
                await self._changes.until(is_over, tick)
                if not self._callbacks.is_eliciting:  # the time that a person takes to answer does not count
                    seconds_left -= tick
            failure = self._failures.get(request_id)
            if failure:
                raise failure
            if reply.done():
                return await self._result_of(reply)
            if self._has_ended:
                raise NoReply(self.failure)
            raise TimedOut(_("it did not answer within %(n)g seconds", n=seconds))
        finally:
            await stop(reply)
            self._failures.pop(request_id, None)

    async def _result_of(self, reply: asyncio.Task[T]) -> T:
        """Returns the reply's result, or raises its error. An error of the transport also ends the connection."""
        error = reply.exception()
        # The message decides, since servers use the code of "Connection closed" for errors of their own too.
        is_servers_error = isinstance(error, McpError) and error.error.message != "Connection closed"
        if error is None or is_servers_error:
            return reply.result()
        if isinstance(error, ValueError):
            raise NoReply(_("its reply was not valid MCP")) from error
        await self._changes.until(lambda: self._has_ended, 0.5)  # the transport may know the cause
        self._end(error)
        # Nothing was sent on a closed stream. The SDK closes it silently when it cannot deliver a notification.
        if isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError):
            raise NotSent(self.failure) from error
        raise NoReply(self.failure) from error

    def _on_failure(self, request_id: Any, failure: Exception) -> None:
        """Fails a request. Its first failure holds, since that names the cause."""
        if request_id in self._failures and self._failures[request_id] is None:
            self._failures[request_id] = failure
            self._changes.notify()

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
                if self._session or self._has_ended or wants_credentials:
                    failure = latest
                    break
                # If no transport works, the first one's failure is the most telling.
                failure = failure or latest
        finally:
            self._end(failure or self.failure)

    def _transports(self) -> tuple[Transport, ...]:
        """Returns the transports to try. They depend on the address, which may stand in a variable."""
        try:
            return self._identity.resolve_config().transports
        except NotSent:  # connecting will say why
            return self._identity.config.transports

    async def _hold_in_either_revision(self, transport: Transport) -> None:
        """Tries the handshake first, so that a server of an older revision is sent nothing that it does not know."""
        self.is_stateless = False
        try:
            return await self._hold_session(transport)
        except Exception as error:
            if self._session or self._has_ended or transport == "sse" or not discovery.may_be_stateless(error):
                raise
            refusal = error
        self.is_stateless = True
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
            self._changes.notify()
            try:
                await self._keep_alive(session)
            except (NotSent, NoReply) as error:
                self._end(error)  # at once, since closing the transport can take seconds
            finally:
                await self.subscription.close()

    async def _greet(self, session: ClientSession) -> None:
        if self.is_stateless:
            await self._discover(session, CONNECT_SECONDS)
            return
        announce_extensions(session)
        initialized = await self._race(session, session.initialize, CONNECT_SECONDS)
        self.capabilities = initialized.capabilities
        self.instructions = initialized.instructions or ""

    async def _discover(self, session: ClientSession, seconds: float) -> None:
        """Asks what the server can do. That may change at any time, since a new release ends no session."""
        found = discovery.read_discovery(await self._exchange(session, wire.DISCOVER, {}, seconds))
        before = (self.capabilities, self.instructions)
        self.capabilities = found.capabilities
        self.instructions = found.instructions or ""
        if self._session and before != (self.capabilities, self.instructions):
            self._on_change()

    async def _keep_alive(self, session: ClientSession) -> None:
        """Pings the server until the connection is closed, has been idle for too long, or has gone silent."""

        def is_finished() -> bool:
            return self._has_ended or (self._is_closing and not self._in_flight)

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
                self._is_closing = True
            pause = min(PING_SECONDS, self._idle_seconds or PING_SECONDS)
            await self._changes.until(lambda: is_finished() or self._in_flight, pause)
            await self._changes.until(is_finished, BUSY_PING_SECONDS)

    async def _ping(self, session: ClientSession) -> bool:
        """Sends a ping, and says whether it was answered. It ends a session that the server does not know."""
        began = time.perf_counter()
        try:
            if self.is_stateless:
                await self._discover(session, BUSY_PING_SECONDS)
            else:
                await self._exchange(session, "ping", {}, BUSY_PING_SECONDS)
        except (Refused, McpError) as error:
            if _may_have_lost_session(error):
                self._end(NotSent(_("it has forgotten the session")))
        except (NotSent, NoReply):
            return False
        self.latency_ms = (time.perf_counter() - began) * 1000
        return True

    def _end(self, error: BaseException) -> None:
        """Marks the connection as ended, and keeps the cause for later requests. The first cause holds."""
        if self._has_ended:
            return
        failure = as_call_failure(error)
        self.failure = failure if isinstance(failure, Refused) else NotSent()
        self.failure.args = (self._identity.scrub(str(failure)),)
        if isinstance(failure, ProcessExited):
            self.last_stderr_line = self._identity.scrub(failure.last_stderr_line)
        if self.last_stderr_line and not self._is_shared:
            self.failure.args = (describe_exit(self.last_stderr_line),)
        self._has_ended = True
        self._changes.notify()
        if not self._is_closing:
            self._on_change()


def _may_have_lost_session(error: Refused | McpError) -> bool:
    """Says whether this is what a server answers that has restarted, perhaps with another revision."""
    if isinstance(error, Refused):
        return error.status in _UNKNOWN_SESSION
    return error.error.code == wire.UNSUPPORTED_PROTOCOL_VERSION


async def _send_cancellation(session: ClientSession, request_id: int) -> None:
    """Sends `notifications/cancelled`, which the SDK never does itself."""
    notification = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
    with suppress(Exception):  # the server may be gone
        async with asyncio.timeout(1):
            await session.send_notification(types.ClientNotification(notification))
