"""Parses a server's JSON-RPC message, despite two common faults that would leave a call without its reply."""

import re

from mcp import types
from pydantic import ValidationError

MAX_MESSAGE_BYTES = 64_000_000

# JavaScript's slice cuts an emoji in two, and JSON.stringify keeps the half. The SDK's parser refuses it.
# The group matches such a half. An escaped backslash and a whole pair are matched only to be passed over.
_LONE_SURROGATE = re.compile(rb"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")
_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result|error|method)"')


def replace_lone_surrogates(text: bytes) -> bytes:
    if b"\\u" not in text:
        return text
    return _LONE_SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)


def possible_starts(line: bytes) -> list[int]:
    """Returns the places at which the line's message may begin."""
    found = _MESSAGE_START.search(line)
    if found and found.start() > 0:
        return [0, found.start()]
    return [0]


def split(line: bytes) -> tuple[str, types.JSONRPCMessage | None]:
    """Returns the stray output in a line, and the message after it, if there is one.

    A program may print something without ending the line.
    """
    for start in possible_starts(line):
        try:
            text = replace_lone_surrogates(line[start:]).decode(errors="replace")
            return line[:start].decode(errors="replace").strip(), types.JSONRPCMessage.model_validate_json(text)
        except ValidationError:
            continue
    return line.decode(errors="replace").rstrip(), None
