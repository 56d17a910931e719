"""Carries messages between the SDK's session and a transport of ours.

The SDK expects anyio's streams. anyio's own give way to the event loop before each message, which takes longer than
all else that they do.
"""

import asyncio
from typing import TypeVar

import anyio
from anyio.abc import ObjectStream

T = TypeVar("T")


class Channel(ObjectStream[T]):
    """A channel holds one message at most, so a sender cannot run ahead of its receiver."""

    def __init__(self) -> None:
        self._messages: asyncio.Queue[T] = asyncio.Queue(1)
        self._is_closed = False

    async def send(self, item: T) -> None:
        if self._is_closed:
            raise anyio.ClosedResourceError
        await self._messages.put(item)

    async def receive(self) -> T:
        """Waits for the next message. A receiver ends by being cancelled, as its session does."""
        return await self._messages.get()

    async def send_eof(self) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._is_closed = True
