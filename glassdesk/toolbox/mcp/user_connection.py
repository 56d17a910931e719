"""One party's place at a server: an identity, a connection that is made when needed, and what it was shown."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from mcp import McpError

from glassdesk.core.concurrency import stop
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.mcp.connection import Connection
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.listing import Listing, listing_of

RELIST_SECONDS = 60


class UserConnection:
    def __init__(self, identity: Identity, connect: Callable[["UserConnection"], Connection]) -> None:
        self.identity = identity
        self.connection: Connection | None = None
        self.listing: Listing | None = None
        self._connect = connect
        self._values: dict[str, str] = {}  # that the connection was made with
        self._listing_task: asyncio.Task[None] | None = None
        self._is_stale = False
        self._next_try = 0.0
        self._closing: set[asyncio.Task[None]] = set()

    def connected(self) -> Connection:
        if self.connection is None or not self.connection.usable or self._values != self.identity.credentials.values:
            self.hang_up()
            self.connection, self._values = self._connect(self), self.identity.credentials.values
        return self.connection

    async def list(self) -> Listing:
        self.listing = await listing_of(self.identity.server, self.connected(), self.identity.scrub)
        return self.listing

    def list_soon(self, again: bool = False) -> asyncio.Task[None] | None:
        """A user with credentials of their own may be offered other tools than the next. Returns the work, if any."""
        self._is_stale |= again or (self.listing is None and time.monotonic() > self._next_try)
        if self._listing_task and not self._listing_task.done():
            return self._listing_task if self.listing is None else None
        if not (self._is_stale and self.identity.is_personal):
            return None
        self._listing_task = asyncio.create_task(self._list_while_stale())
        return self._listing_task

    def hang_up(self) -> None:
        """Calls that are under way finish first."""
        if self.connection:
            self._closing.add(task := asyncio.create_task(self.connection.close()))
            task.add_done_callback(self._closing.discard)
        self.connection = None

    async def forget(self) -> None:
        await stop(self._listing_task)
        await self.identity.keep(values={}, grant=None)
        self.listing = None
        self.hang_up()

    async def close(self) -> None:
        await stop(self._listing_task)
        self.hang_up()
        if self._closing:
            await asyncio.wait(self._closing)

    async def _list_while_stale(self) -> None:
        while self._is_stale:
            self._is_stale, self._next_try = False, time.monotonic() + RELIST_SECONDS
            with suppress(NotSent, NoReply, McpError):  # calling the stand-in that connects will say why
                await self.list()
            if self._is_stale:
                await asyncio.sleep(1)
