"""Passes a chat page's request on to the worker that holds its socket, since any worker may be handed a request."""

import re

import httpx
from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from glassdesk.core.i18n import _
from glassdesk.core.worker import Worker

# The id of a tab begins with the number of its worker.
_PATH_OF_A_TAB = re.compile(r"/panel/([0-9]{1,4})\.")
# These headers describe one connection, and are set anew on the next.
_NOT_PASSED_ON = (b"date", b"server", b"transfer-encoding")
TIMEOUT_SECONDS = 120


class Forwarding:
    def __init__(self, app: ASGIApp, worker: Worker, root: str) -> None:
        self._app = app
        self._worker = worker
        self._root = root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        holder = self._find_other_holder(scope)
        if holder is None:
            await self._app(scope, receive, send)
            return
        try:
            response = await self._forward(Request(scope, receive), holder)
        except httpx.ConnectError:
            # That worker has ended, so its pages are connecting to another.
            response = JSONResponse(
                {"detail": _("The chat has reconnected meanwhile: close this, and open it again.")}, 404
            )
        except httpx.TransportError:
            message = _("No answer came, so this may or may not have been done: reload the chat to see.")
            response = JSONResponse({"detail": message}, 502)
        await response(scope, receive, send)

    def _find_other_holder(self, scope: Scope) -> int | None:
        if scope["type"] != "http":
            return None
        found = _PATH_OF_A_TAB.match(scope["path"])
        if found and int(found[1]) != self._worker.number:
            return int(found[1])
        return None

    async def _forward(self, request: Request, holder: int) -> Response:
        """Sends the request as it came. The other worker checks who is asking."""
        url = httpx.URL("http://worker", raw_path=request.scope["raw_path"] + b"?" + request.scope["query_string"])
        timeouts = httpx.Timeout(TIMEOUT_SECONDS).as_dict()
        body = await request.body()
        headers = _headers_to_pass_on(request.headers.raw)
        copy = httpx.Request(request.method, url, headers=headers, content=body, extensions={"timeout": timeouts})
        # A Unix socket has no TLS, so no certificates need to be loaded.
        async with httpx.AsyncHTTPTransport(uds=str(self._worker.socket_of(holder)), verify=False) as transport:
            reply = await transport.handle_async_request(copy)
            response = Response(b"".join([piece async for piece in reply.aiter_raw()]), reply.status_code)
        response.raw_headers = _headers_to_pass_on(reply.headers.raw)
        if "location" in response.headers:  # The other worker has put the root before it, and this one will do so too.
            response.headers["location"] = response.headers["location"].removeprefix(self._root)
        return response


def _headers_to_pass_on(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]
