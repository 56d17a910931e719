"""Carries a server's large results past the MCP SDK.

The SDK parses and prints each message on the event loop, which for megabytes stops every user's stream. So a large
result is parsed in a thread and kept here, and the SDK is handed an empty one.
So is a result with a number whose digits the SDK would round.
"""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glassdesk.core import exact_numbers, long_json
from glassdesk.toolbox.mcp import messages

LARGE_BYTES = 100_000

_LONG_NUMBER = re.compile(rb"[0-9.]{16}")


class LargeReplies:
    def __init__(self) -> None:
        self._awaited: dict[str, dict[str, Any]] = {}

    @contextmanager
    def awaiting(self, request_id: int) -> Iterator[dict[str, Any]]:
        """Yields a dict that is filled with the request's result if that is large, and otherwise stays empty."""
        result: dict[str, Any] = {}
        self._awaited[str(request_id)] = result
        try:
            yield result
        finally:
            del self._awaited[str(request_id)]

    async def divert(self, message: bytes) -> bytes:
        """Keeps a large result here, and returns the message for the SDK. A prefix such as `data: ` stays."""
        if not _needs_diverting(message):
            return message
        before, reply = await asyncio.to_thread(_parse, message)
        match reply:
            case {"id": request_id, "result": dict(result)} if str(request_id) in self._awaited:
                self._awaited[str(request_id)].update(result)
                ending = message[message.rindex(b"}") + 1 :]
                return before + json.dumps({"jsonrpc": "2.0", "id": request_id, "result": {}}).encode() + ending
        return message

    async def divert_in_lines(self, lines: bytes) -> bytes:
        """Applies `divert` to each line of an event stream."""
        if not _needs_diverting(lines):
            return lines
        return b"".join([await self.divert(line) for line in lines.splitlines(keepends=True)])


def _needs_diverting(message: bytes) -> bool:
    if len(message) >= LARGE_BYTES:
        return True
    return b'"structuredContent"' in message and _LONG_NUMBER.search(message) is not None


def _parse(message: bytes) -> tuple[bytes, Any]:
    """Returns what stands before the JSON in a message, and the parsed JSON, which is None if there is none."""
    for start in messages.possible_starts(message):
        try:
            text = messages.replace_lone_surrogates(message[start:]).decode(errors="replace")
            return message[:start], long_json.loads(text, parse_float=exact_numbers.parse_float)
        except (ValueError, RecursionError):
            continue
    return message, None
