"""Holds one user's identity at a server, a connection that is made when needed, and what the server lists to them."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from mcp import McpError

from glassdesk.core.concurrency import stop
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.mcp.connection import Connection
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.listing import Listing, fetch_listing

# A listing that has failed is not tried again for this long, unless the server's lists change.
RELIST_SECONDS = 60


class UserConnection:
    """This connects one user to one server when that is needed, and outlasts each `Connection` that it makes.

    Glassdesk also has one of its own to each server, without a user.
    """

    def __init__(self, identity: Identity, connect: Callable[["UserConnection"], Connection]) -> None:
        self.identity = identity
        self.connection: Connection | None = None
        self.listing: Listing | None = None
        self.listing_expires_at = math.inf
        self._connect = connect
        self._input_values: dict[str, str] = {}  # that the connection was made with
        self._listing_task: asyncio.Task[None] | None = None
        self._is_stale = False
        self._next_try = 0.0
        self._closing: set[asyncio.Task[None]] = set()

    def ensure_connected(self) -> Connection:
        """Returns the connection. It makes a new one if that has ended, or if the user has given other values."""
        values = self.identity.credentials.values
        if self.connection is None or not self.connection.is_usable or self._input_values != values:
            self.disconnect()
            self.connection = self._connect(self)
            self._input_values = values
        return self.connection

    async def fetch_listing(self) -> Listing:
        connection = self.ensure_connected()
        self.listing = await fetch_listing(self.identity.server, connection, self.identity.scrub)
        self.listing_expires_at = time.monotonic() + connection.subscription.keep_seconds
        return self.listing

    def list_soon(self, again: bool = False) -> asyncio.Task[None] | None:
        """Lists in the background what the server offers, if that is not known, has expired or is wanted `again`.

        Only a user with credentials of their own needs this, since they may be offered other tools than the next.
        Returns the task, if there is one that is worth waiting for.
        """
        now = time.monotonic()
        is_due = self.listing is None or now > self.listing_expires_at
        if again or (is_due and now > self._next_try):
            self._is_stale = True
        if self._listing_task and not self._listing_task.done():
            return self._listing_task if self.listing is None else None
        if not (self._is_stale and self.identity.is_personal):
            return None
        self._listing_task = asyncio.create_task(self._list_while_stale())
        return self._listing_task

    def disconnect(self) -> None:
        """Closes the connection in the background, once the calls that are under way have finished."""
        if self.connection:
            task = asyncio.create_task(self.connection.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        self.connection = None

    async def forget_credentials(self) -> None:
        await stop(self._listing_task)
        await self.identity.save(values={}, grant=None)
        self.listing = None
        self.disconnect()

    async def close(self) -> None:
        await stop(self._listing_task)
        self.disconnect()
        if self._closing:
            await asyncio.wait(self._closing)

    async def _list_while_stale(self) -> None:
        while self._is_stale:
            self._is_stale = False
            self._next_try = time.monotonic() + RELIST_SECONDS
            with suppress(NotSent, NoReply, McpError):  # a call of the tool .connect will say why
                await self.fetch_listing()
            if self._is_stale:
                await asyncio.sleep(1)
