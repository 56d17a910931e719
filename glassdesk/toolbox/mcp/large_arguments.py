"""Carries a call's long texts, such as a file's content, past the MCP SDK.

The SDK copies, prints and writes out each request on the event loop. So it is handed a short token in the place of
each long text, and the transport puts the text back, in a thread.
"""

import asyncio
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent

LONG_LENGTH, PIECE_LENGTH = 100_000, 500_000


class LargeArguments:
    def __init__(self) -> None:
        self._mark = f"glassdesk-{secrets.token_hex(16)}-"
        self._texts: dict[str, str] = {}

    @contextmanager
    def lightened(self, params: Any) -> Iterator[Any]:
        """Gives the parameters with tokens, which `filled` knows until the block ends."""
        own: dict[str, str] = {}
        light = self._with_tokens(params, own)
        self._texts |= own
        try:
            yield light
        finally:
            for token in own:
                del self._texts[token]

    async def filled(self, message: bytes) -> bytes:
        """Raises `NotSent` for the request of a call that has been given up, since its texts are gone."""
        if self._mark.encode() not in message:
            return message
        parts = re.split(f"({self._mark}[0-9a-f]{{16}})", message.decode())
        if not all(token in self._texts for token in parts[1::2]):
            raise NotSent(_("it was disconnected"))
        return await asyncio.to_thread(_joined, parts, dict(self._texts))

    def _with_tokens(self, value: Any, texts: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {name: self._with_tokens(inner, texts) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._with_tokens(inner, texts) for inner in value]
        if not isinstance(value, str) or len(value) < LONG_LENGTH:
            return value
        token = self._mark + secrets.token_hex(8)
        texts[token] = value
        return token


def _joined(parts: list[str], texts: dict[str, str]) -> bytes:
    pieces = []
    for part in parts:
        if part not in texts:
            pieces.append(part.encode())
            continue
        for start in range(0, len(texts[part]), PIECE_LENGTH):
            quoted = json.dumps(texts[part][start : start + PIECE_LENGTH], ensure_ascii=False)
            pieces.append(quoted[1:-1].encode(errors="backslashreplace"))
    return b"".join(pieces)
