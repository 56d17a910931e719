"""Serves the revisions up to 2025-11-25, which begin with `initialize`, through the MCP SDK."""

from importlib.metadata import version
from typing import Any

from fastapi import Response
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from glassdesk.core.tools import Arguments
from glassdesk.faces.mcp.server import Caller, Handlers


class HandshakeExchange(Response):
    """This response hands the request to the MCP SDK, which answers it."""

    def __init__(self, handlers: Handlers) -> None:
        super().__init__()
        self._manager = StreamableHTTPSessionManager(_server_for(handlers), stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._manager.run():
            await self._manager.handle_request(scope, receive, send)


def _server_for(handlers: Handlers) -> Any:
    server: Any = Server("Glassdesk", version("glassdesk"))

    async def report_progress(progress: int, message: str) -> None:
        request = server.request_context
        if request.meta and request.meta.progressToken is not None:
            await request.session.send_progress_notification(
                request.meta.progressToken, progress, message=message, related_request_id=request.request_id
            )

    async def call_tool(name: str, arguments: Arguments) -> types.CallToolResult:
        return await handlers.call_tool(name, arguments, Caller(report_progress))

    server.list_tools()(handlers.list_tools)
    server.call_tool(validate_input=False)(call_tool)
    server.list_resources()(handlers.list_resources)
    server.read_resource()(handlers.read_resource)
    server.list_prompts()(handlers.list_prompts)
    server.get_prompt()(handlers.get_prompt)
    # No prompt has arguments to complete. Steps are reported as progress and not as a log, so its level has no effect.
    server.completion()(_do_nothing)
    server.set_logging_level()(_do_nothing)
    return server


async def _do_nothing(*arguments: object) -> None:
    pass
