"""Passes a browser's connections on to a server on loopback, and counts the bytes that come back."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self._port, self.received = urlsplit(url).port, 0

    @asynccontextmanager
    async def running(self):
        async with await asyncio.start_server(self._pass_on, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield self

    async def _pass_on(self, from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(self._copy(from_browser, to_server), self._copy(from_server, to_browser, is_counted=True))

    async def _copy(self, reader, writer, is_counted=False):
        with suppress(ConnectionError):
            while chunk := await reader.read(2**20):
                if is_counted:
                    self.received += len(chunk)
                writer.write(chunk)
                await writer.drain()
        writer.close()
