"""Serves Glassdesk as an MCP server, over streamable HTTP.

It keeps no session, so each request shows its token anew.
"""

from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response

from glassdesk.core.errors import Forbidden
from glassdesk.core.i18n import _
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.faces.mcp import stateless
from glassdesk.faces.mcp.handshake import HandshakeExchange
from glassdesk.faces.mcp.server import Handlers
from glassdesk.faces.mcp.stateless_requests import is_stateless
from glassdesk.web.dependencies import TokenUser

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


async def _require_own_origin(request: Request, runtime: CurrentRuntime) -> None:
    """Refuses a request from another site's page.

    The origin is compared with our own address, and not with the Host header, which a page that rebinds its name sets.
    """
    address = runtime.settings.address
    ours = urlsplit(address)
    theirs = urlsplit(request.headers.get("origin", address))
    is_same_host = ours.hostname == theirs.hostname or {ours.hostname, theirs.hostname} <= _LOOPBACK
    has_our_port = not ours.port or theirs.netloc.endswith(f":{ours.port}")
    if not (is_same_host and ours.scheme == theirs.scheme and has_our_port):
        raise Forbidden(_("This request came from another site, and was refused."))


router = APIRouter(include_in_schema=False, dependencies=[Depends(_require_own_origin)])


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def exchange(request: Request, runtime: CurrentRuntime, user: TokenUser) -> Response:
    if request.method != "POST":
        return Response(None, 405, {"Allow": "POST"})
    handlers = Handlers(runtime, user)
    if is_stateless(request.headers):
        return await stateless.answer(request, handlers)
    return HandshakeExchange(handlers)
