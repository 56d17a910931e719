"""Carries this revision over HTTP: each request is one POST, and closing its response cancels it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field

import httpx
from anyio.abc import TaskGroup
from mcp import types
from mcp.shared._httpx_utils import stream_within_origin
from mcp.shared.message import ClientMessageMetadata, SessionMessage

from glassdesk.core.concurrency import first_of
from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply
from glassdesk.toolbox.mcp import messages
from glassdesk.toolbox.mcp.errors import failure_for_status
from glassdesk.toolbox.mcp.http import McpClient, OnFailure, read_lines
from glassdesk.toolbox.mcp.stateless import wire

# It hands a message's text to the session, and returns the message, if the text holds one.
Deliver = Callable[[bytes], Awaitable[types.JSONRPCMessage | None]]

# After the reply, the end of its response is awaited for this long, so that the socket can be used again.
DRAIN_SECONDS = 1
_CONTENT_TYPES = {"accept": "application/json, text/event-stream", "content-type": "application/json"}


@dataclass
class HeaderValues(ClientMessageMetadata):
    """These travel with a request through the SDK's session, to its POST."""

    values: dict[str, str] = field(default_factory=dict)


@dataclass
class Poster:
    client: McpClient
    url: str
    deliver: Deliver
    on_failure: OnFailure
    tasks: TaskGroup
    _given_up: dict[object, asyncio.Event] = field(default_factory=dict)  # by the id of each request under way

    async def send(self, item: SessionMessage) -> None:
        match item.message.root, item.metadata:
            case types.JSONRPCRequest() as request, HeaderValues(values=values):
                self._given_up[request.id] = asyncio.Event()
                self.tasks.start_soon(self._post_until_given_up, request, values)
            case types.JSONRPCNotification(method="notifications/cancelled", params={"requestId": request_id}), _:
                if request_id in self._given_up:
                    self._given_up[request_id].set()

    async def _post_until_given_up(self, request: types.JSONRPCRequest, values: dict[str, str]) -> None:
        try:
            await first_of(self._post(request, values), self._given_up[request.id].wait())
        finally:
            del self._given_up[request.id]

    async def _post(self, request: types.JSONRPCRequest, values: dict[str, str]) -> None:
        """Sends a request once. A server that cannot be reached ends the connection, and all else only the request."""
        headers = _CONTENT_TYPES | {name: wire.encode(value) for name, value in values.items()}
        content = request.model_dump_json(by_alias=True, exclude_none=True).encode()
        failure: Exception = NoReply(_("its reply was cut off, too large or not valid MCP"))
        is_answered = False
        try:
            async with (
                asyncio.timeout(None) as draining,
                stream_within_origin(self.client, "POST", self.url, content=content, headers=headers) as response,
            ):
                if 300 <= response.status_code < 400:
                    failure = failure_for_status(response.status_code, response.headers)
                async for text in _read_messages(response):
                    if _is_reply_to(request, await self.deliver(text)):
                        is_answered = True
                        draining.reschedule(asyncio.get_running_loop().time() + DRAIN_SECONDS)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise
        except (httpx.HTTPError, TimeoutError):
            pass
        if not is_answered:
            self.on_failure(request.id, failure)


def _is_reply_to(request: types.JSONRPCRequest, message: types.JSONRPCMessage | None) -> bool:
    if message and isinstance(message.root, types.JSONRPCResponse | types.JSONRPCError):
        return str(message.root.id) == str(request.id)
    return False


async def _read_messages(response: httpx.Response) -> AsyncIterator[bytes]:
    """Yields the JSON body, or the data of each event in a stream."""
    if response.status_code != 200:
        return
    is_stream = response.headers.get("content-type", "").lower().startswith("text/event-")
    held = bytearray()
    last_piece = b""
    async for piece in read_lines(response):
        lines = piece.splitlines(keepends=True)
        if last_piece.endswith(b"\r") and piece.startswith(b"\n"):  # one line's end came in two pieces
            del lines[0]
        last_piece = piece
        for line in lines:
            if not is_stream:
                held += line
            elif line.startswith(b"data:"):
                held += line.removeprefix(b"data:").removeprefix(b" ")
            elif held and not line.strip():
                yield bytes(held)
                held.clear()
        if len(held) > messages.MAX_MESSAGE_BYTES:
            raise httpx.DecodingError("too large")
    if held:
        yield bytes(held)
