"""Guards every request, so that no other site acts for a signed-in browser and no page reaches another host.

It also limits the size of a request's body.
"""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glassdesk.core.i18n import _
from glassdesk.core.uploads import MAX_UPLOAD_BYTES
from glassdesk.web.middleware.nesting import NestingLimit

MAX_BODY_BYTES = 2_000_000
MAX_UPLOAD_BODY_BYTES = MAX_UPLOAD_BYTES + 100_000  # with the rest of its form
_UPLOAD_PATHS = ("/api/files", "/files", "/project/file", "/routines/run")

_HEADERS = {
    # Without this, a Markdown picture in an answer would send data to any host that a tool result names.
    # Chainlit compiles custom elements in the browser, and so needs 'unsafe-eval'.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; connect-src 'self'; worker-src 'self' blob:; "
        "frame-ancestors 'self'; object-src 'none'; base-uri 'self'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = RequestBodyLimitMiddleware(NestingLimit(app), MAX_BODY_BYTES)
        self._for_uploads = RequestBodyLimitMiddleware(app, MAX_UPLOAD_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({name: value for name, value in _HEADERS.items() if name not in headers})
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal_for(scope)
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        elif refusal:
            await refusal(scope, receive, send_with_headers)
        elif _is_upload(scope):
            await self._for_uploads(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)


def _refusal_for(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    if scope.get("method") not in ("GET", "HEAD") and _is_from_another_site(headers):
        return JSONResponse({"detail": _("This request came from another site, and was refused.")}, 403)
    # Starlette's limiter also counts a body of no stated length. It answers in plain text, so we check first.
    stated_length = headers.get("content-length", "")
    length = int(stated_length) if stated_length.isdecimal() else 0
    if _is_upload(scope) and length > MAX_UPLOAD_BODY_BYTES:
        return JSONResponse({"detail": _("This file is larger than 50 MB: split it.")}, 413)
    if not _is_upload(scope) and length > MAX_BODY_BYTES:
        return JSONResponse({"detail": _("This request is larger than 2 MB: send less.")}, 413)
    return None


def _is_upload(scope: Scope) -> bool:
    path: str = scope.get("path", "").removeprefix(scope.get("root_path", ""))
    is_for_collection = path.startswith(("/api/collections/", "/knowledge/")) and path.endswith("/files")
    return is_for_collection or path in _UPLOAD_PATHS


def _is_from_another_site(headers: Headers) -> bool:
    """Tells by `Sec-Fetch-Site` or `Origin` whether another site made the request.

    A browser sends one of these headers. A program sends neither, and has no one's cookie to abuse.
    """
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
