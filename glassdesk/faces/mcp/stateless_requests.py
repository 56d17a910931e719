"""Reads and checks a request of revision 2026-07-28. Its errors are for programs, and are not translated."""

from typing import Any

from fastapi import Request
from mcp import McpError, types
from mcp.server.streamable_http_manager import DEFAULT_MAX_REQUEST_BODY_SIZE
from mcp.shared.version import SUPPORTED_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.datastructures import Headers

from glassdesk.toolbox.mcp.stateless import wire

REVISIONS = [*SUPPORTED_PROTOCOL_VERSIONS, wire.REVISION]


class BadRequest(McpError):
    """The request is refused with an HTTP error, and nothing was done."""

    def __init__(self, code: int, message: str, data: Any = None, status: int = 400) -> None:
        super().__init__(types.ErrorData(code=code, message=message, data=data))
        self.status = status


def is_stateless(headers: Headers) -> bool:
    """Says whether a request is of this revision, or of a later one, which must be told what is served."""
    revision = headers.get(wire.VERSION_HEADER)
    if revision == wire.REVISION:
        return True
    return wire.METHOD_HEADER in headers and revision is not None and revision not in SUPPORTED_PROTOCOL_VERSIONS


async def read_request(request: Request) -> types.JSONRPCRequest | None:
    """Returns the JSON-RPC request in the body, or None for a notification."""
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > DEFAULT_MAX_REQUEST_BODY_SIZE:
            raise BadRequest(types.INVALID_REQUEST, f"Send at most {DEFAULT_MAX_REQUEST_BODY_SIZE} bytes.", status=413)
    try:
        message = from_json(body)
    except ValueError as error:
        raise BadRequest(types.PARSE_ERROR, f"The body is not valid JSON: {error}") from None
    if isinstance(message, dict) and "method" in message and "id" not in message:
        return None
    try:
        return types.JSONRPCRequest.model_validate(message)
    except ValidationError:
        raise BadRequest(types.INVALID_REQUEST, "The body must be one JSON-RPC request.") from None


def check_envelope(method: str, params: wire.Json, headers: Headers) -> None:
    """Refuses a request whose `_meta` is incomplete, whose headers disagree with it, or whose revision is another."""
    match params.get("_meta"):
        case {wire.PROTOCOL_VERSION: str(revision), wire.CLIENT_CAPABILITIES: dict()}:
            for name, value in wire.header_values(method, params).items():
                _check_header(headers, name, value)
        case _:
            raise BadRequest(
                types.INVALID_PARAMS, f"params._meta must have {wire.PROTOCOL_VERSION} and {wire.CLIENT_CAPABILITIES}."
            )
    if revision != wire.REVISION:
        data = {"supported": REVISIONS, "requested": revision}
        raise BadRequest(wire.UNSUPPORTED_PROTOCOL_VERSION, "This revision of MCP is not served.", data)


def _check_header(headers: Headers, name: str, value: str) -> None:
    """Refuses a request whose header says other than its body, since a gateway may have let it pass by the header."""
    try:
        is_same = [wire.decode(each) for each in headers.getlist(name)] == [value]
    except ValueError:
        is_same = False
    if not is_same:
        raise BadRequest(wire.HEADER_MISMATCH, f"The header {name} does not match the request's body.")
