"""Tells a server which extensions of MCP this client has."""

from typing import Any

from mcp import ClientSession, types

from glassdesk.core.apps import PAGE_TYPE

EXTENSIONS = {"io.modelcontextprotocol/ui": {"mimeTypes": [PAGE_TYPE]}}


def announce_extensions(session: ClientSession) -> None:
    """Makes the session name the extensions in `initialize`, for which the SDK has no option."""
    send_request = session.send_request

    async def send_with_extensions(request: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(request, types.ClientRequest) and isinstance(request.root, types.InitializeRequest):
            params = request.root.params
            params.capabilities = params.capabilities.model_copy(update={"extensions": EXTENSIONS})
        return await send_request(request, *arguments, **options)

    session.send_request = send_with_extensions  # type: ignore[method-assign]
