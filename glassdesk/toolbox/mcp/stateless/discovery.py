"""Says who is asking in each request, and learns what a server can do, where older revisions had a handshake."""

from mcp import McpError, types
from pydantic import BaseModel, Field, ValidationError

from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply
from glassdesk.toolbox.mcp.callbacks import CLIENT
from glassdesk.toolbox.mcp.errors import Refused, describe_version_mismatch
from glassdesk.toolbox.mcp.extensions import EXTENSIONS
from glassdesk.toolbox.mcp.stateless import wire

# This is in the `_meta` of every request. A server logs nothing unless it is given a level.
REQUEST_META = {
    wire.PROTOCOL_VERSION: wire.REVISION,
    wire.CLIENT_INFO: CLIENT.model_dump(exclude_none=True),
    wire.CLIENT_CAPABILITIES: {"elicitation": {"form": {}, "url": {}}, "extensions": EXTENSIONS},
    wire.LOG_LEVEL: "info",
}

# To a server without a handshake, `initialize` has the wrong revision, is unknown, or lacks its `_meta` or headers.
_NO_HANDSHAKE = (
    wire.UNSUPPORTED_PROTOCOL_VERSION,
    wire.HEADER_MISMATCH,
    types.METHOD_NOT_FOUND,
    types.INVALID_PARAMS,
    types.INVALID_REQUEST,
)


class Discovery(BaseModel, frozen=True):
    revisions: list[str] = Field(alias="supportedVersions")
    capabilities: types.ServerCapabilities
    instructions: str | None = None


def read_discovery(reply: wire.Json) -> Discovery:
    try:
        discovery = Discovery.model_validate(reply)
    except ValidationError:
        raise NoReply(_("its reply was not valid MCP")) from None
    if wire.REVISION not in discovery.revisions:
        raise NoReply(describe_version_mismatch({"supported": discovery.revisions}))
    return discovery


def may_be_stateless(error: BaseException) -> bool:
    """Says whether a server may have refused `initialize` because it speaks only this revision."""
    match _first_in(error):
        case McpError(error=types.ErrorData(code=wire.UNSUPPORTED_PROTOCOL_VERSION, data={"supported": list(theirs)})):
            return wire.REVISION in theirs
        case McpError(error=details):
            return details.code in _NO_HANDSHAKE
        case Refused(status=400):
            return True
    return False


def more_telling(of_handshake: Exception, of_discovery: Exception) -> Exception:
    """Returns the error to report for a server that has refused both ways to begin."""
    match _first_in(of_handshake):
        case McpError(error=types.ErrorData(code=wire.UNSUPPORTED_PROTOCOL_VERSION)):
            return of_discovery
    if may_be_stateless(of_discovery):  # it does not know that request either
        return of_handshake
    return of_discovery


def _first_in(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
