"""Sends single requests on a session, and waits for their replies.

The SDK's calls hang when a server dies, so every request races the end of its connection.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
from mcp import ClientSession, McpError, types

from glassdesk.core.context import CallContext
from glassdesk.core.exchanges import abridge
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent, TimedOut
from glassdesk.telemetry import traces
from glassdesk.toolbox.mcp.callbacks import Callbacks
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LargeReplies
from glassdesk.toolbox.mcp.lifetime import Lifetime
from glassdesk.toolbox.mcp.stateless import discovery, wire
from glassdesk.toolbox.mcp.stateless.http import HeaderValues
from glassdesk.toolbox.mcp.stateless.wire import Json

T = TypeVar("T")

_PlainRequest = types.Request[Any, str]


@dataclass
class _Wait:
    """A wait is one request's wait for its reply. It needs no task of its own, since its timeout can break it off."""

    timeout: asyncio.Timeout
    next_tick: asyncio.TimerHandle | None = None
    failure: Exception | None = None  # in transport

    def break_off(self) -> None:
        if not self.timeout.expired():
            self.timeout.reschedule(0)


class Exchanges:
    def __init__(self, lifetime: Lifetime, callbacks: Callbacks, scrub: Callable[[str], str]) -> None:
        self.is_stateless = False  # the server speaks revision 2026-07-28
        self.large_replies = LargeReplies()
        self.large_arguments = LargeArguments()
        self._lifetime = lifetime
        self._callbacks = callbacks
        self._scrub = scrub
        self._waits: dict[Any, _Wait] = {}  # by the id of each request under way
        lifetime.on_end = self._break_off_all

    async def send(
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
        request: Any = _PlainRequest(method=method, params=params or None)
        request_id = None

        def record(**fields: object) -> None:
            if context and context.is_witnessed:
                context.witness(abridge({"jsonrpc": "2.0", "id": request_id, **fields}, self._scrub))

        async def send_and_record() -> Json:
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
                    self.large_replies.awaiting(request_id) as large_result,
                    self.large_arguments.with_tokens(request.params) as request.params,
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
            return await self.race(session, send_and_record, seconds)
        except (asyncio.CancelledError, NoReply):
            if (context or self.is_stateless) and request_id is not None and not self._lifetime.has_ended:
                await _send_cancellation(session, request_id)
            raise

    async def race(self, session: ClientSession, send: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Waits for the reply to one request, or its failure in transport, or the connection's end."""
        if self._lifetime.has_ended:
            raise NoReply(self._lifetime.failure)
        request_id = session._request_id
        wait = _Wait(asyncio.timeout(None))
        self._waits[request_id] = wait
        try:
            async with wait.timeout:
                self._count_down(wait, seconds)
                return await send()
        except Exception as error:
            if wait.failure:
                raise wait.failure from wait.failure.__cause__
            if wait.timeout.expired() and self._lifetime.has_ended:
                raise NoReply(self._lifetime.failure) from None
            if wait.timeout.expired():
                raise TimedOut(_("it did not answer within %(n)g seconds", n=seconds)) from None
            # The message decides, since servers use the code of "Connection closed" for errors of their own too.
            if isinstance(error, McpError) and error.error.message != "Connection closed":
                raise
            fault = error
        finally:
            del self._waits[request_id]
            if wait.next_tick:
                wait.next_tick.cancel()
        raise await self._explain(fault) from fault

    def _count_down(self, wait: _Wait, seconds_left: float) -> None:
        """Breaks the wait off once its time is up. The time that a person takes to answer does not count."""
        if seconds_left <= 0:
            wait.break_off()
            return
        tick = min(seconds_left, 1)

        def count() -> None:
            self._count_down(wait, seconds_left if self._callbacks.is_eliciting else seconds_left - tick)

        wait.next_tick = asyncio.get_running_loop().call_later(tick, count)

    async def _explain(self, error: Exception) -> NoReply | NotSent:
        """Says what an error that is not the server's reply means. One of the transport also ends the connection."""
        if isinstance(error, ValueError):
            return NoReply(_("its reply was not valid MCP"))
        await self._lifetime.changes.until(lambda: self._lifetime.has_ended, 0.5)  # the transport may know the cause
        self._lifetime.end(error)
        # Nothing was sent on a closed stream. The SDK closes it silently when it cannot deliver a notification.
        if isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError):
            return NotSent(self._lifetime.failure)
        return NoReply(self._lifetime.failure)

    def on_failure(self, request_id: Any, failure: Exception) -> None:
        """Fails a request. Its first failure holds, since that names the cause."""
        wait = self._waits.get(request_id)
        if wait and wait.failure is None:
            wait.failure = failure
            wait.break_off()

    def _break_off_all(self) -> None:
        for wait in self._waits.values():
            wait.break_off()


async def _send_cancellation(session: ClientSession, request_id: int) -> None:
    """Sends `notifications/cancelled`, which the SDK never does itself."""
    notification = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
    with suppress(Exception):  # the server may be gone
        async with asyncio.timeout(1):
            await session.send_notification(types.ClientNotification(notification))
