"""Streams Chat Completions or Responses, and passes on as one the tokens that have arrived together."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import aiohttp

from glassdesk.inference.dialect import Body, Dialect, Negotiator
from glassdesk.inference.endpoint import Endpoint, ProviderError
from glassdesk.inference.reasoning import ITEMS, PHASE
from glassdesk.inference.responses import Chunk, ResponseReader, as_responses_request

# After some text has come, reading pauses for this long, so that more can gather.
GATHER_SECONDS = 0.1
# Each batch costs CPU all the way to the page. With many streams the pause grows, so that together they make about this
# many batches a second, and leave time for those who wait for a first token.
BATCHES_A_SECOND = 250
LONGEST_GATHER_SECONDS = 0.4
# There is no pause if this much came at once, since more must then be waiting.
MUCH_BYTES = 8000


@dataclass(frozen=True)
class Completions:
    endpoint: Endpoint
    negotiator: Negotiator
    chat_options: Body = field(default_factory=dict)
    silence_seconds: float | None = None  # a model that says nothing for this long is given up on

    async def open(self, body: Body) -> AsyncGenerator[Chunk]:
        """Sends a Chat Completions request in the server's dialect, and returns the chunks of its reply."""
        async with asyncio.timeout(self.silence_seconds):
            return await self.negotiator.send(lambda dialect: self._open_in(dialect, body))

    async def _open_in(self, dialect: Dialect, body: Body) -> AsyncGenerator[Chunk]:
        if dialect.uses_responses:
            # Here the provider stores the chat unless it is told not to, so this field is never given up.
            request = dialect.trim(as_responses_request(body)) | {"store": False}
            return self._read_chunks(await self.endpoint.post("/responses", request), ResponseReader().read)
        request = dialect.trim(body | self.chat_options)
        request["messages"] = list(map(_without_items, body["messages"]))
        return self._read_chunks(await self.endpoint.post("/chat/completions", request), list)

    async def _read_chunks(
        self, response: aiohttp.ClientResponse, as_chunks: Callable[[list[Chunk]], list[Chunk]]
    ) -> AsyncGenerator[Chunk]:
        reader = _EventReader(response.content)
        chunk: Chunk = {}
        connections = self.endpoint.connections
        async with connections.reading(response):
            while not reader.has_ended:
                if _text_of(chunk) and not reader.is_behind:
                    await _let_gather(response, _pause_among(connections.streams))
                async with asyncio.timeout(self.silence_seconds):
                    events = await reader.read()
                for chunk in _join_texts(as_chunks(_parse_events(events))):
                    error = chunk.get("error")
                    if error:
                        raise ProviderError(str(error), error)
                    yield chunk
        if not chunk:
            raise ProviderError("The reply is not a stream of a model's tokens", None)


@dataclass
class _EventReader:
    content: aiohttp.StreamReader
    has_ended: bool = False
    is_behind: bool = False
    _unfinished_line: bytes = b""

    async def read(self) -> list[bytes]:
        """Waits for an event or for the end, and returns the data of all events that have arrived."""
        events: list[bytes] = []
        while not (events or self.has_ended):
            arrived = await self.content.readany()
            *lines, self._unfinished_line = (self._unfinished_line + arrived).split(b"\n")
            events = [line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:")]
            self.has_ended = b"[DONE]" in events or self.content.at_eof()
            self.is_behind = len(arrived) >= MUCH_BYTES
        return events


def _pause_among(streams: int) -> float:
    return min(max(GATHER_SECONDS, streams / BATCHES_A_SECOND), LONGEST_GATHER_SECONDS)


async def _let_gather(response: aiohttp.ClientResponse, seconds: float) -> None:
    """Leaves the next tokens in the system's buffer for a moment, or each of them would wake the event loop."""
    transport = response.connection and response.connection.transport
    if not (transport and transport.is_reading()):  # all has arrived, or more than aiohttp will hold
        return
    transport.pause_reading()
    try:
        await asyncio.sleep(seconds)
    finally:
        if not transport.is_closing():
            transport.resume_reading()


def _without_items(message: Body) -> Body:
    """Leaves out what only Responses takes."""
    if ITEMS not in message and PHASE not in message:
        return message
    return {name: value for name, value in message.items() if name not in (ITEMS, PHASE)}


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
