"""Stops a small model that has run away. On a CPU it would take minutes to reach its limit of tokens."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import cast

from langchain_core.messages import AIMessageChunk

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.inference.refusals import watch_for_refusal

# Lengths are in bytes of UTF-8, of which a token has three or four in any of our languages.
YES_OR_NO_BYTES = 50
FORM_BYTES = 600
QUESTION_BYTES = 600  # a question to the user, or a refusal
CALLS_BYTES = 800  # beyond the length of the user's last two messages
REPORT_BYTES = 1200  # beyond the length of the chat with its results

# A list may have four like items, and a short piece may stand many times in a row, as in a table's ruling.
LOOP_REPEATS = 5
SHORTEST_LOOP = 120
LONGEST_PIECE = 400

# This is given the reply so far. It returns how long a reply of that kind may be, or None if it may be any length.
Bound = Callable[[str], int | None]


async def stop_runaway(
    stream: AsyncIterator[AIMessageChunk], bound: Bound = lambda _text: None
) -> AsyncIterator[AIMessageChunk]:
    """Passes the chunks on until the reply loops or outgrows its bound. It then hangs up, which stops the model."""
    text = ""
    async with aclosing(cast(AsyncGenerator[AIMessageChunk], stream)):
        async for chunk in watch_for_refusal(stream):
            text += chunk.text
            longest = bound(text)
            if is_looping(text) or (longest and len(text.encode(errors="replace")) > longest):
                raise ModelError(_("The model lost its way, so it was stopped: ask in other words, or for less."))
            yield chunk


def is_looping(text: str) -> bool:
    """Tells whether the text ends in one piece, said over and over."""
    for length in range(1, min(len(text) // LOOP_REPEATS, LONGEST_PIECE) + 1):
        repeats = max(LOOP_REPEATS, SHORTEST_LOOP // length)
        if text.endswith(text[-length:] * repeats):
            return True
    return False
