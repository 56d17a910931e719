"""Streams Chat Completions for LangChain, with less work than the SDK's own method.

That checks every message against its types, and makes an object of every token, which LangChain then takes apart
again. Here the request goes as it is, and tokens that come close together are passed on as one.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import openai

from glassdesk.core.concurrency import stop

Chunk = dict[str, Any]

# After some text, more is gathered for this long, or until the reply ends.
GATHER_SECONDS = 0.08


@dataclass(frozen=True)
class Completions:
    client: openai.AsyncOpenAI

    async def create(
        self, extra_body: dict[str, Any] | None = None, **body: Any
    ) -> AbstractAsyncContextManager[AsyncIterator[Chunk]]:
        stream = await self.client.post(
            "/chat/completions",
            body=body | (extra_body or {}),
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        return _gathering(stream)


@asynccontextmanager
async def _gathering(stream: openai.AsyncStream[Any]) -> AsyncIterator[AsyncIterator[Chunk]]:
    arrived: list[Chunk] = []
    news = asyncio.Event()

    async def read() -> None:
        async for chunk in stream:
            arrived.append(chunk)
            news.set()

    async def chunks() -> AsyncIterator[Chunk]:
        while arrived or not reading.done():
            await news.wait()
            news.clear()
            batch, arrived[:] = arrived[:], []
            for chunk in _joined(batch):
                yield chunk
            if batch and _text_of(batch[-1]) and not reading.done():
                await asyncio.wait([reading], timeout=GATHER_SECONDS)
        reading.result()

    reading = asyncio.create_task(read())
    reading.add_done_callback(lambda _task: news.set())
    try:
        yield chunks()
    finally:
        await stop(reading)
        await stream.close()


def _joined(chunks: list[Chunk]) -> Iterator[Chunk]:
    for is_text, group in groupby(((_text_of(chunk), chunk) for chunk in chunks), key=lambda pair: bool(pair[0])):
        texts, same = zip(*group, strict=True)
        if is_text:  # the last has the usage, where a server gives a running total
            yield same[-1] | {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "".join(texts)}}]}
        else:
            yield from same


def _text_of(chunk: Chunk) -> str:
    """Empty if it says anything else."""
    choice = (chunk.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    says_more = choice.get("finish_reason") or choice.get("logprobs")
    if says_more or any(value and name not in ("role", "content") for name, value in delta.items()):
        return ""
    return text if isinstance(text := delta.get("content"), str) else ""
