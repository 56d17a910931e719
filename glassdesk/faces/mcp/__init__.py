"""Glassdesk as an MCP server, over streamable HTTP. It keeps no session, so each request shows its token anew."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from glassdesk.core.errors import Forbidden
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.faces.mcp.server import server_for
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.dependencies import token_user

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


async def _own_origin(request: Request, runtime: CurrentRuntime) -> None:
    """By our own address, and not the Host header, which a page that rebinds its name also sets."""
    ours, theirs = urlsplit(runtime.settings.address), urlsplit(request.headers.get("origin", runtime.settings.address))
    is_same_host = ours.hostname == theirs.hostname or {ours.hostname, theirs.hostname} <= _LOOPBACK
    if not (
        is_same_host and ours.scheme == theirs.scheme and theirs.netloc.endswith(f":{ours.port}" * bool(ours.port))
    ):
        raise Forbidden(_("This request came from another site, and was refused."))


router = APIRouter(include_in_schema=False, dependencies=[Depends(_own_origin)])


class _Exchange(Response):
    def __init__(self, runtime: Runtime, user: User) -> None:
        super().__init__()
        self._manager = StreamableHTTPSessionManager(server_for(runtime, user), stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def exchange(request: Request, runtime: CurrentRuntime, user: Annotated[User, Depends(token_user)]) -> Response:
    return _Exchange(runtime, user) if request.method == "POST" else Response(None, 405, {"Allow": "POST"})
