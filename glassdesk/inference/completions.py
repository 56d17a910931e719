"""Streams Chat Completions for LangChain, with far less work than the SDK's own method.

That checks every message against its types, and makes an object of every token, which LangChain then takes apart
again. Here the request goes as it is, and the tokens that have arrived together are passed on as one.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

Chunk = dict[str, Any]

# After some text has come, reading pauses for this long, so that more can gather.
GATHER_SECONDS = 0.08
# There is no pause if this much came at once, since more must then be waiting.
MUCH_BYTES = 8000


@dataclass(frozen=True)
class Completions:
    client: openai.AsyncOpenAI

    async def create(
        self, extra_body: dict[str, Any] | None = None, **body: Any
    ) -> AbstractAsyncContextManager[AsyncIterator[Chunk]]:
        content = to_json(body | (extra_body or {}))
        response = await self.client.post("/chat/completions", cast_to=httpx2.Response, content=content, stream=True)
        return aclosing(_read_chunks(response))


async def _read_chunks(response: httpx2.Response) -> AsyncGenerator[Chunk]:
    held = b""
    try:
        async for arrived in response.aiter_bytes():
            *lines, held = (held + arrived).split(b"\n")
            events = [line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:")]
            chunk: Chunk = {}
            for chunk in _join_texts(_parse_events(events)):
                error = chunk.get("error")
                if error:
                    raise openai.APIError(str(error), response.request, body=error)
                yield chunk
            if b"[DONE]" in events:
                return
            if _text_of(chunk) and len(arrived) < MUCH_BYTES:
                await asyncio.sleep(GATHER_SECONDS)
    finally:
        await response.aclose()


def _parse_events(events: list[bytes]) -> list[Chunk]:
    """Parses the events as one JSON list, which is faster than parsing each."""
    objects = [event for event in events if event not in (b"", b"[DONE]")]
    chunks: list[Chunk] = json.loads(b"[%s]" % b",".join(objects))
    return chunks


def _join_texts(chunks: list[Chunk]) -> Iterator[Chunk]:
    """Yields the chunks, with each series that holds only text joined into one."""
    with_texts = ((_text_of(chunk), chunk) for chunk in chunks)
    for is_text, pairs in groupby(with_texts, key=lambda pair: bool(pair[0])):
        texts, series = zip(*pairs, strict=True)
        if is_text:
            delta = {"role": "assistant", "content": "".join(texts)}
            # The last chunk has the usage, if the server gives a running total.
            yield series[-1] | {"choices": [{"index": 0, "delta": delta}]}
        else:
            yield from series


def _text_of(chunk: Chunk) -> str:
    """Returns the chunk's text, or an empty string if the chunk carries anything besides text."""
    choice = (chunk.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    if choice.get("finish_reason") or choice.get("logprobs") or chunk.get("error"):
        return ""
    says_more = len(delta) > 1 and any(value and name not in ("role", "content") for name, value in delta.items())
    text = delta.get("content")
    if says_more or not isinstance(text, str):
        return ""
    return text
