"""Reads a message from a server, past two common faults that would otherwise leave a call without its reply."""

import re

from mcp import types
from pydantic import ValidationError

MAX_MESSAGE_BYTES = 64_000_000

# JavaScript's slice cuts an emoji in two, and JSON.stringify keeps the half. The SDK's parser refuses it.
_HALF_A_PAIR = re.compile(rb"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")
_BEGINNING = re.compile(rb'\{\s*"(?:jsonrpc|id|result|error|method)"')


def mended(text: bytes) -> bytes:
    if b"\\u" not in text:
        return text
    return _HALF_A_PAIR.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)


def starts_in(line: bytes) -> list[int]:
    """Returns the places at which the line's message may begin."""
    found = _BEGINNING.search(line)
    return [0, found.start()] if found and found.start() else [0]


def split(line: bytes) -> tuple[str, types.JSONRPCMessage | None]:
    """The noise in a line, and the message after it: a program may print something without ending the line."""
    for start in starts_in(line):
        try:
            text = mended(line[start:]).decode(errors="replace")
            return line[:start].decode(errors="replace").strip(), types.JSONRPCMessage.model_validate_json(text)
        except ValidationError:
            continue
    return line.decode(errors="replace").rstrip(), None
