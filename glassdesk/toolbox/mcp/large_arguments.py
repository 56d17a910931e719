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

# A text of this many characters is replaced by a token.
LONG_LENGTH = 100_000
# It is put back in pieces of this length, so that the thread lets others run in between.
PIECE_LENGTH = 500_000


class LargeArguments:
    def __init__(self) -> None:
        self._token_prefix = f"glassdesk-{secrets.token_hex(16)}-"
        self._texts: dict[str, str] = {}

    @contextmanager
    def with_tokens(self, params: Any) -> Iterator[Any]:
        """Yields the parameters with a token for each long text. `restore` knows the tokens until the block ends."""
        texts: dict[str, str] = {}
        replaced = self._replace_long_texts(params, texts)
        self._texts |= texts
        try:
            yield replaced
        finally:
            for token in texts:
                del self._texts[token]

    async def restore(self, message: bytes) -> bytes:
        """Returns the message with its long texts put back.

        Raises `NotSent` for the request of a call that has been given up, since its texts are gone.
        """
        if self._token_prefix.encode() not in message:
            return message
        parts = re.split(f"({self._token_prefix}[0-9a-f]{{16}})", message.decode())
        tokens = parts[1::2]
        if not all(token in self._texts for token in tokens):
            raise NotSent(_("it was disconnected"))
        return await asyncio.to_thread(_join_parts, parts, dict(self._texts))

    def _replace_long_texts(self, value: Any, texts: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {name: self._replace_long_texts(inner, texts) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._replace_long_texts(inner, texts) for inner in value]
        if not isinstance(value, str) or len(value) < LONG_LENGTH:
            return value
        token = self._token_prefix + secrets.token_hex(8)
        texts[token] = value
        return token


def _join_parts(parts: list[str], texts: dict[str, str]) -> bytes:
    pieces = []
    for part in parts:
        if part not in texts:
            pieces.append(part.encode())
            continue
        for start in range(0, len(texts[part]), PIECE_LENGTH):
            quoted = json.dumps(texts[part][start : start + PIECE_LENGTH], ensure_ascii=False)
            pieces.append(quoted[1:-1].encode(errors="backslashreplace"))
    return b"".join(pieces)
