"""Carries the sessions of several stdio servers to one process, which runs only while any of them is connected.

`tools/together.py` is that process, and describes its lines.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from pydantic import Field

from glassdesk.core.concurrency import run_uninterrupted, stop
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp import child

# If a channel is given up after this long without any reply, the process hangs, and later channels get a new one.
SILENT_SECONDS = 10


@dataclass
class Channel:
    prefix: bytes
    on_output: Callable[[str], None]
    outbox: asyncio.Queue[bytes]
    inbox: asyncio.Queue[bytes | Exception] = field(default_factory=asyncio.Queue)
    was_answered: bool = False

    async def send(self, message: bytes) -> None:
        self.outbox.put_nowait(self.prefix + message)

    async def messages(self) -> AsyncIterator[bytes]:
        while True:
            message = await self.inbox.get()
            if isinstance(message, Exception):
                raise message
            if not message.strip():
                return
            self.was_answered = True
            yield message


class _Host:
    """A host is one life of the process. If that ends, all of its channels fail with the cause."""

    def __init__(self, config: ServerConfig) -> None:
        self.channels: dict[bytes, Channel] = {}
        self.outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.is_retired = False
        self.task = asyncio.create_task(self._run(config))

    async def _run(self, config: ServerConfig) -> None:
        try:
            async with child.running(config, self._show_output) as process:
                writer = asyncio.create_task(self._write_all(process))
                try:
                    await self._read_all(process)
                finally:
                    await stop(writer)
        except Exception as error:  # noqa: BLE001  (each channel's connection reports it)
            self.is_retired = True
            for channel in self.channels.values():
                channel.inbox.put_nowait(error)

    async def _write_all(self, process: child.ServerProcess) -> None:
        while True:
            await process.send(await self.outbox.get())

    async def _read_all(self, process: child.ServerProcess) -> None:
        async for line in process.messages():
            number, _space, message = line.partition(b" ")
            if number in self.channels:
                self.channels[number].inbox.put_nowait(message)

    def _show_output(self, line: str) -> None:
        for channel in self.channels.values():
            channel.on_output(line)


class SharedProcess:
    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._host: _Host | None = None
        self._numbers = count(1)

    @asynccontextmanager
    async def channel_to(self, server: str, on_output: Callable[[str], None]) -> AsyncIterator[Channel]:
        if self._host is None or self._host.is_retired:
            self._host = _Host(self._config)
        host = self._host
        number = b"%d" % next(self._numbers)
        channel = Channel(b"%s %s " % (number, server.encode()), on_output, host.outbox)
        host.channels[number] = channel
        opened_at = time.monotonic()
        try:
            yield channel
        finally:
            del host.channels[number]
            if not channel.was_answered and time.monotonic() - opened_at > SILENT_SECONDS:
                host.is_retired = True
            if host.channels:
                host.outbox.put_nowait(channel.prefix)
            else:
                host.is_retired = True
                await run_uninterrupted(stop(host.task))


class SharedConfig(ServerConfig, frozen=True, arbitrary_types_allowed=True):
    """This is a server that runs in a shared process. Its command is the one that would run it alone."""

    process: SharedProcess = Field(exclude=True)
    module: str = Field(exclude=True)
