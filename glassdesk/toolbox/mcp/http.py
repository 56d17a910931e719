"""The HTTP client under the streamable HTTP and SSE transports.

The SDK ends a whole session, with all its calls, at one HTTP error. This client fails only the request that met it.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx
from mcp import McpError, types

from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.mcp import messages
from glassdesk.toolbox.mcp.errors import UNSUPPORTED_PROTOCOL_VERSION, explained, refusal
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LargeReplies

# Is given the id of a request, and why it failed.
OnFailure = Callable[[Any, Exception], None]

GOODBYE_SECONDS = 2
MAX_ERROR_BYTES = 65_536
# Each request has a deadline of its own, which stands still while a person is asked.
_TIMEOUT = httpx.Timeout(30, read=None, pool=None)
# Servers commonly drop an idle socket after 5 seconds. Using one just then would leave a write's fate unknown.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=8, keepalive_expiry=3)
_EVENT_ID = re.compile(rb"(?:\A|[\r\n])id: ?([^\r\n]+)")

ssl_context = cache(httpx.create_ssl_context)


class McpClient(httpx.AsyncClient):
    def __init__(
        self,
        headers: dict[str, str],
        auth: httpx.Auth,
        on_failure: OnFailure,
        large_replies: LargeReplies,
        large_arguments: LargeArguments,
        is_streamable: bool,
    ) -> None:
        super().__init__(headers=headers, timeout=_TIMEOUT, limits=_LIMITS, verify=ssl_context())
        self._bearer, self._on_failure, self._is_streamable = auth, on_failure, is_streamable
        self._large_replies, self._large_arguments = large_replies, large_arguments
        # Requests whose stream ended before their reply, by the id of its last event. The SDK asks for the rest.
        self._interrupted: dict[str, httpx.Request] = {}

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        if not request.url.userinfo:  # which httpx sends as basic authentication
            options["auth"] = self._bearer
        if request.method == "GET":
            return await self._listen(request, options)
        if request.method != "POST":
            async with asyncio.timeout(GOODBYE_SECONDS):
                return await super().send(request, **options)
        try:
            response = await super().send(await self._filled(request), **options)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            self._fail(request, NotSent(str(explained(error))))
            raise
        except NotSent as error:  # no token could be had, or the call has been given up
            return self._fail(request, error)
        if (failure := await self._failure_in(response)) is None:
            return self._watched(response, request) if self._is_streamable else response
        await response.aclose()
        return self._fail(request, failure)

    async def _filled(self, request: httpx.Request) -> httpx.Request:
        """Gives the request with its large arguments put back."""
        light = request.read()
        content = await self._large_arguments.filled(light)
        if content is light:
            return request
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        return httpx.Request("POST", request.url, headers=headers, content=content, extensions=request.extensions)

    async def _listen(self, request: httpx.Request, options: dict[str, Any]) -> httpx.Response:
        resumed = self._interrupted.pop(request.headers.get("last-event-id", ""), None)
        try:
            response = await super().send(request, **options)
        except (httpx.HTTPError, NotSent):
            self._lost(resumed)
            raise
        if response.is_error:
            self._lost(resumed)
        return self._watched(response, resumed)

    def _watched(self, response: httpx.Response, asked: httpx.Request | None) -> httpx.Response:
        """The SDK says nothing when a reply never comes, or cannot be read."""
        if response.status_code != 200:
            return response
        is_stream = response.headers.get("content-type", "").lower().startswith("text/event-")
        headers = {k: v for k, v in response.headers.items() if k not in ("content-encoding", "content-length")}
        content = self._events(response, asked) if is_stream else self._whole(response, asked)
        return httpx.Response(200, headers=headers, stream=_Stream(content, response), request=response.request)

    async def _whole(self, response: httpx.Response, asked: httpx.Request | None) -> AsyncIterator[bytes]:
        body = b""
        with suppress(httpx.HTTPError):
            body = b"".join([piece async for piece in _lines(response)])
        if message := messages.split(await self._large_replies.lightened(body))[1]:
            yield message.model_dump_json(by_alias=True, exclude_unset=True).encode()
        else:
            self._lost(asked)

    async def _events(self, response: httpx.Response, asked: httpx.Request | None) -> AsyncIterator[bytes]:
        """The SDK stops reading at the reply. So if this reaches its end, there was none."""
        last_id = response.request.headers.get("last-event-id")
        try:
            async for received in _lines(response):
                lines = await self._large_replies.lightened_lines(received)
                ids = _EVENT_ID.findall(lines)
                last_id = ids[-1].decode(errors="replace") if ids else last_id
                yield messages.mended(lines)
        except httpx.HTTPError:
            if asked is None:
                raise
        if asked and last_id:
            self._interrupted[last_id] = asked
        else:
            self._lost(asked)

    def _lost(self, request: httpx.Request | None) -> None:
        if request:
            self._fail(request, NoReply(_("its reply was cut off, too large or not valid MCP")))

    async def _failure_in(self, response: httpx.Response) -> Exception | None:
        status, kind = response.status_code, response.headers.get("content-type", "").lower()
        if status < 400:
            is_mcp = status != 200 or not self._is_streamable or kind.startswith(("application/json", "text/event-"))
            return None if is_mcp else NoReply(_("it answered with something other than MCP: check the address"))
        error = await _error_in(response)
        if error and error.code in (
            UNSUPPORTED_PROTOCOL_VERSION,
            types.METHOD_NOT_FOUND,
            types.URL_ELICITATION_REQUIRED,
        ):
            return McpError(error)
        return refusal(status, response.headers.get("www-authenticate", ""), error.message if error else "")

    def _fail(self, request: httpx.Request, failure: Exception) -> httpx.Response:
        message = json.loads(request.read())
        if "method" in message and "id" in message:
            self._on_failure(message["id"], failure)
        return httpx.Response(202, request=request)  # so that the SDK goes on


@dataclass
class _Stream(httpx.AsyncByteStream):
    content: AsyncIterator[bytes]
    source: httpx.Response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.content

    async def aclose(self) -> None:
        await self.source.aclose()


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Whole lines, any number at a time."""
    held = bytearray()
    async for piece in response.aiter_bytes():
        if end := max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1:
            yield bytes(held) + piece[:end]
            held.clear()
        held += piece[end:]
        if len(held) > messages.MAX_MESSAGE_BYTES:
            raise httpx.DecodingError("too large")
    yield bytes(held)


async def _error_in(response: httpx.Response) -> types.ErrorData | None:
    body = b""
    try:
        async with asyncio.timeout(GOODBYE_SECONDS):
            async for piece in response.aiter_bytes():
                if len(body := body + piece) > MAX_ERROR_BYTES:
                    return None
        return types.ErrorData.model_validate(json.loads(body)["error"])
    except (ValueError, LookupError, TypeError, RecursionError, TimeoutError, httpx.HTTPError):
        return None
