"""Keeps a server's lists fresh. In this revision it tells of changes only to a client that has asked to listen."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress

from mcp import McpError, types

from glassdesk.core.concurrency import stop
from glassdesk.core.tools import NoReply, NotSent
from glassdesk.toolbox.mcp.stateless.wire import Json

# A list is kept for as long as its `ttlMs` says, but at least this long: servers commonly say 0.
MIN_KEEP_SECONDS = 60
MIN_KEEP_SECONDS_WHILE_LISTENING = 600
MAX_KEEP_SECONDS = 86_400
SHORTEST_RETRY_SECONDS = 1
LONGEST_RETRY_SECONDS = 60


class Subscription:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._task: asyncio.Task[None] | None = None
        self._is_acknowledged = False
        self._ttl_seconds: dict[str, float] = {}  # by the method of each list

    @property
    def keep_seconds(self) -> float:
        """Returns how long the latest lists may be used. Those of an older revision never expire."""
        ttl_seconds = min(self._ttl_seconds.values(), default=math.inf)
        if self._is_acknowledged:
            return max(ttl_seconds, MIN_KEEP_SECONDS_WHILE_LISTENING)
        return max(ttl_seconds, MIN_KEEP_SECONDS)

    def note_list(self, method: str, page: Json) -> None:
        ttl_ms = page.get("ttlMs")
        if not isinstance(ttl_ms, int | float):
            ttl_ms = 0
        self._ttl_seconds[method] = min(ttl_ms, MAX_KEEP_SECONDS * 1000) / 1000

    def start(self, capabilities: types.ServerCapabilities, listen: Callable[[Json], Awaitable[object]]) -> None:
        """Starts to listen, unless it does so already, or the server announces no changes."""
        lists = {"tools": capabilities.tools, "prompts": capabilities.prompts, "resources": capabilities.resources}
        wanted = {f"{name}ListChanged": True for name, each in lists.items() if each and each.listChanged}
        if wanted and self._task is None:
            self._task = asyncio.create_task(self._keep_listening(listen, {"notifications": wanted}))

    def on_acknowledged(self) -> None:
        """Has the lists read again, since a change before this moment was announced to nobody."""
        self._is_acknowledged = True
        self._on_change()

    async def close(self) -> None:
        await stop(self._task)

    async def _keep_listening(self, listen: Callable[[Json], Awaitable[object]], params: Json) -> None:
        delay = SHORTEST_RETRY_SECONDS
        while True:
            with suppress(NotSent, NoReply, McpError):
                await listen(params)
            self._is_acknowledged = False
            await asyncio.sleep(delay)
            delay = min(delay * 2, LONGEST_RETRY_SECONDS)
