"""One kept MCP session.

The SDK's cancel scopes need one task to open and close a session, and its calls hang when a server dies.
So an owner task holds the session and pings it, and every request races that task.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from mcp import ClientSession, McpError, types

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.context import CallContext
from glassdesk.core.exchanges import abridged
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent, TimedOut
from glassdesk.telemetry import traces
from glassdesk.toolbox.config.server_config import Transport
from glassdesk.toolbox.mcp.callbacks import Callbacks, answer_side_by_side
from glassdesk.toolbox.mcp.errors import Ended, Refused, ended_saying, explained
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LargeReplies
from glassdesk.toolbox.mcp.transports import Wiring, open_session

T = TypeVar("T")
Json = dict[str, Any]

CONNECT_SECONDS = 60
# While a call is under way, a ping is how we learn that the server has died.
PING_SECONDS, BUSY_PING_SECONDS = 15, 1
# Many servers block while a tool runs. One that stays silent for this long with nothing to do has hung.
SILENCE_SECONDS = 30


class Connection:
    def __init__(
        self,
        identity: Identity,
        on_news: Callable[[], None],
        on_noise: Callable[[str], None],
        is_shared: bool,
        idle_seconds: float | None = None,
    ) -> None:
        """`on_news` is called when the server's lists have changed, and when the connection is lost.

        If it `is_shared` by users, what names no call goes only to `on_noise`, which is for admins.
        With `idle_seconds`, it closes after that long without a request, and sends no pings meanwhile.
        """
        self.failure: NotSent = NotSent(_("it was disconnected"))
        self.last_words = ""  # of its process, if that ended
        self.capabilities = types.ServerCapabilities()
        self.latency_ms: float | None = None
        self.used_at = time.monotonic()
        self._identity, self._on_news, self._idle_seconds = identity, on_news, idle_seconds
        self._is_shared = is_shared
        self._callbacks = Callbacks(on_news, on_noise, identity.scrub, is_shared)
        self._large_replies = LargeReplies()
        self._large_arguments = LargeArguments()
        self._wiring = Wiring(
            self._callbacks.session_options,
            identity,
            self._on_failure,
            lambda line: on_noise(identity.scrub(line)),
            self._large_replies,
            self._large_arguments,
        )
        self._session: ClientSession | None = None
        self._failures: dict[Any, Exception | None] = {}  # by the id of each request under way
        self._requests = 0
        self._closing = self._ended = False
        self._changes = Signal()
        self._owner = asyncio.create_task(self._own())

    @property
    def usable(self) -> bool:
        return not (self._closing or self._ended)

    @property
    def busy(self) -> bool:
        return self.usable and (self._requests > 0 or self._session is None)

    async def ready(self) -> ClientSession:
        await self._changes.until(lambda: self._session or self._ended)
        if self._session is None or not self.usable:
            raise self.failure.with_traceback(None)
        return self._session

    async def request(self, method: str, params: Json, seconds: float, requester: CallContext | None = None) -> Json:
        """Raises `NotSent` or `NoReply`, or `McpError` if that is the server's reply."""
        session = await self.ready()
        self._requests += 1
        self._changes.notify()
        try:
            return await self._exchange(session, method, params, seconds, requester)
        except Refused as refused:
            # A restarted server has forgotten the session, and says so with either. Then it refuses a ping too.
            if refused.status in (400, 404):
                with suppress(NotSent, NoReply):
                    await self._ping(session)
            raise
        finally:
            self._requests -= 1
            self.used_at = time.monotonic()
            self._changes.notify()

    async def close(self) -> None:
        """Lets the requests under way finish first."""
        self._closing = True
        self._changes.notify()
        if self._session is None and not self._ended:
            self._end(self.failure)
            self._owner.cancel()
        await asyncio.wait([self._owner])

    async def _exchange(
        self, session: ClientSession, method: str, params: Json, seconds: float, requester: CallContext | None = None
    ) -> Json:
        # Not the session's own methods: they rewrite URIs, and raise at one odd item in a list or a result.
        request: Any = types.Request[Any, str](method=method, params=params or None)
        request_id = None

        def witness(**fields: object) -> None:
            if requester:
                requester.witness(abridged({"jsonrpc": "2.0", "id": request_id, **fields}, self._identity.scrub))

        async def send() -> Json:
            nonlocal request_id
            request_id = session._request_id
            if requester:
                request.params = params | {"_meta": {"progressToken": request_id, **traces.to_pass_on()}}
            witness(method=method, params=request.params)
            try:
                with (
                    self._callbacks.serving(request_id, requester),
                    self._large_replies.awaiting(request_id) as large,
                    self._large_arguments.lightened(request.params) as request.params,
                ):
                    small = await session.send_request(request, types.Result)
            except McpError as error:
                witness(error=error.error.model_dump(exclude_none=True))
                raise
            reply = large or small.model_extra or {}
            witness(result=reply)
            return reply

        try:
            return await self._race(session, send, seconds)
        except (asyncio.CancelledError, NoReply):
            if requester and request_id is not None and not self._ended:
                await _send_cancellation(session, request_id)
            raise

    async def _race(self, session: ClientSession, send: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Waits for the reply to one request, or its failure in transport, or the connection's end."""
        request_id = None

        async def send_and_watch() -> T:
            nonlocal request_id
            self._failures[request_id := session._request_id] = None
            return await send()

        def is_over() -> bool:
            return bool(reply.done() or self._ended or self._failures.get(request_id))

        reply = asyncio.create_task(send_and_watch())
        reply.add_done_callback(lambda _reply: self._changes.notify())
        try:
            left = seconds
            while not is_over() and left > 0:
                await self._changes.until(is_over, tick := min(left, 1))
                left -= 0 if self._callbacks.is_asking else tick
            if failure := self._failures.get(request_id):
                raise failure
            if reply.done():
                return await self._result_of(reply)
            if self._ended:
                raise NoReply(self.failure)
            raise TimedOut(_("it did not answer within %(n)g seconds", n=seconds))
        finally:
            await stop(reply)
            self._failures.pop(request_id, None)

    async def _result_of(self, reply: asyncio.Task[T]) -> T:
        error = reply.exception()
        # Servers use the code of "Connection closed" for errors of their own too.
        if error is None or (isinstance(error, McpError) and error.error.message != "Connection closed"):
            return reply.result()
        if isinstance(error, ValueError):
            raise NoReply(_("its reply was not valid MCP")) from error
        await self._changes.until(lambda: self._ended, 0.5)  # the transport may know the cause
        self._end(error)
        # A closed stream took nothing. The SDK closes it, and says nothing, when it cannot deliver a notification.
        is_unsent = isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError)
        raise (NotSent if is_unsent else NoReply)(self.failure) from error

    def _on_failure(self, request_id: Any, failure: Exception) -> None:
        if request_id in self._failures:
            self._failures[request_id] = failure
            self._changes.notify()

    async def _own(self) -> None:
        failure: Exception | None = None
        try:
            for transport in self._transports():
                try:
                    return await self._hold(transport)
                except Exception as error:  # noqa: BLE001
                    latest = explained(error)
                is_final = self._session or self._ended or (isinstance(latest, Refused) and latest.wants_credentials)
                # If no transport works, the first one's failure is the most telling.
                failure = latest if is_final else failure or latest
                if is_final:
                    break
        finally:
            self._end(failure or self.failure)

    def _transports(self) -> tuple[Transport, ...]:
        """A variable may hold the address, and so decide them."""
        try:
            return self._identity.filled().transports
        except NotSent:  # connecting will say why
            return self._identity.config.transports

    async def _hold(self, transport: Transport) -> None:
        async with (
            asyncio.timeout(CONNECT_SECONDS) as connecting,
            open_session(self._identity.filled(), transport, self._wiring) as session,
        ):
            answer_side_by_side(session)
            self.capabilities = (await self._race(session, session.initialize, CONNECT_SECONDS)).capabilities
            connecting.reschedule(None)
            self._session = session
            self._changes.notify()
            try:
                await self._watch(session)
            except (NotSent, NoReply) as error:
                self._end(error)  # now, since closing the transport can take seconds

    async def _watch(self, session: ClientSession) -> None:
        def finished() -> bool:
            return self._ended or (self._closing and not self._requests)

        heard_at = None
        while not finished():
            if self._requests or not self._idle_seconds:
                if await self._ping(session) or (heard_at and self._requests):
                    heard_at = time.monotonic()
                elif heard_at and time.monotonic() - max(heard_at, self.used_at) > SILENCE_SECONDS:
                    raise NoReply(_("it has stopped answering"))
            elif time.monotonic() - self.used_at > self._idle_seconds:
                self._closing = True
            await self._changes.until(lambda: finished() or self._requests, min(PING_SECONDS, self._idle_seconds or 99))
            await self._changes.until(finished, BUSY_PING_SECONDS)

    async def _ping(self, session: ClientSession) -> bool:
        """Says whether it was answered. A session that the server does not know is ended."""
        began = time.perf_counter()
        try:
            await self._exchange(session, "ping", {}, BUSY_PING_SECONDS)
        except Refused as refused:
            if refused.status in (400, 404):
                self._end(NotSent(_("it has forgotten the session")))
        except (NotSent, NoReply):
            return False
        except McpError:
            pass
        self.latency_ms = (time.perf_counter() - began) * 1000
        return True

    def _end(self, error: BaseException) -> None:
        if not self._ended:
            failure = explained(error)
            self.failure = failure if isinstance(failure, Refused) else NotSent()
            self.failure.args = (self._identity.scrub(str(failure)),)
            if isinstance(failure, Ended):
                self.last_words = self._identity.scrub(failure.last_words)
            if self.last_words and not self._is_shared:
                self.failure.args = (ended_saying(self.last_words),)
            self._ended = True
            self._changes.notify()
            if not self._closing:
                self._on_news()


async def _send_cancellation(session: ClientSession, request_id: int) -> None:
    """The SDK never sends this itself."""
    notice = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
    with suppress(Exception):  # the server may be gone
        async with asyncio.timeout(1):
            await session.send_notification(types.ClientNotification(notice))
