"""Holds what a client and a server of MCP 2026-07-28 must agree on: its names, its errors and its HTTP headers."""

import base64
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

REVISION = "2026-07-28"

DISCOVER = "server/discover"
LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"

# These are keys in `_meta`.
PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion"
CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
LOG_LEVEL = "io.modelcontextprotocol/logLevel"
SERVER_INFO = "io.modelcontextprotocol/serverInfo"
SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId"

HEADER_MISMATCH = -32020
UNSUPPORTED_PROTOCOL_VERSION = -32022

VERSION_HEADER = "mcp-protocol-version"
METHOD_HEADER = "mcp-method"
NAME_HEADER = "mcp-name"

# For these methods, the header Mcp-Name repeats this parameter.
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_BASE64_START = "=?base64?"
_BASE64_END = "?="


def header_values(method: str, params: Json, input_schema: Json | None = None) -> dict[str, str]:
    """Returns what the headers must repeat of a request, so that a gateway can route it. Nothing is encoded yet."""
    values = {VERSION_HEADER: str(params["_meta"][PROTOCOL_VERSION]), METHOD_HEADER: method}
    if method in _NAMED_BY and _NAMED_BY[method] in params:
        values[NAME_HEADER] = str(params[_NAMED_BY[method]])
    return values | dict(marked_arguments(input_schema, params.get("arguments")))


def marked_arguments(schema: object, arguments: object) -> Iterator[tuple[str, str]]:
    """Yields each header that a tool's schema asks for with `x-mcp-header`, and its argument as text."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict) or not isinstance(arguments, dict):
        return
    for name, value in arguments.items():
        field = properties.get(name)
        mark = field.get("x-mcp-header") if isinstance(field, dict) else None
        if isinstance(mark, str) and _HEADER_NAME.fullmatch(mark) and isinstance(value, str | int | float):
            yield f"mcp-param-{mark.lower()}", _as_text(value)
        yield from marked_arguments(field, value)


def encode(value: str) -> str:
    """Returns a value as a header carries it: as it is if it would arrive so, and otherwise in base64."""
    if value.isascii() and value.isprintable() and value == value.strip() and not _is_encoded(value):
        return value
    return _BASE64_START + base64.b64encode(value.encode(errors="replace")).decode() + _BASE64_END


def decode(header: str) -> str:
    """Returns the value in a header. Raises `ValueError` if its base64 is faulty."""
    if not _is_encoded(header):
        return header
    return base64.b64decode(header.removeprefix(_BASE64_START).removesuffix(_BASE64_END), validate=True).decode()


def _is_encoded(text: str) -> bool:
    return text.startswith(_BASE64_START) and text.endswith(_BASE64_END)


def _as_text(value: str | float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
