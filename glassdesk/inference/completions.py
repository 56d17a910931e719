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

# After some text, more is left to gather for this long, unless so much came that more must be waiting.
GATHER_SECONDS, MUCH_BYTES = 0.08, 8000


@dataclass(frozen=True)
class Completions:
    client: openai.AsyncOpenAI

    async def create(
        self, extra_body: dict[str, Any] | None = None, **body: Any
    ) -> AbstractAsyncContextManager[AsyncIterator[Chunk]]:
        content = to_json(body | (extra_body or {}))
        response = await self.client.post("/chat/completions", cast_to=httpx2.Response, content=content, stream=True)
        return aclosing(_chunks(response))


async def _chunks(response: httpx2.Response) -> AsyncGenerator[Chunk]:
    held = b""
    try:
        async for arrived in response.aiter_bytes():
            *lines, held = (held + arrived).split(b"\n")
            events = [line[5:].strip() for line in lines if line.startswith(b"data:")]
            chunk: Chunk = {}
            for chunk in _joined(
                json.loads(b"[%s]" % b",".join(each for each in events if each not in (b"", b"[DONE]")))
            ):
                if error := chunk.get("error"):
                    raise openai.APIError(str(error), response.request, body=error)
                yield chunk
            if b"[DONE]" in events:
                return
            if _text_of(chunk) and len(arrived) < MUCH_BYTES:
                await asyncio.sleep(GATHER_SECONDS)
    finally:
        await response.aclose()


def _joined(chunks: list[Chunk]) -> Iterator[Chunk]:
    for is_text, group in groupby(zip(map(_text_of, chunks), chunks, strict=True), key=lambda pair: bool(pair[0])):
        texts, same = zip(*group, strict=True)
        if is_text:  # the last has the usage, where a server gives a running total
            yield same[-1] | {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "".join(texts)}}]}
        else:
            yield from same


def _text_of(chunk: Chunk) -> str:
    """Empty if it says anything else."""
    choice = (chunk.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    if choice.get("finish_reason") or choice.get("logprobs") or chunk.get("error"):
        return ""
    says_more = len(delta) > 1 and any(value and name not in ("role", "content") for name, value in delta.items())
    return text if isinstance(text := delta.get("content"), str) and not says_more else ""
