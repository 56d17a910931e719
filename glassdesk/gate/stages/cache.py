"""Remembers the results of reads, for tools where an admin has turned that on."""

import json
import time
from dataclasses import replace

from cachetools import LRUCache

from glassdesk.core.steps import Outcome
from glassdesk.gate.request import Next, Request
from glassdesk.store import servers

MAX_BYTES = 64_000_000
LARGEST_BYTES = 2_000_000


class Cache:
    def __init__(self) -> None:
        self._kept: LRUCache[str, tuple[float, int, Outcome]] = LRUCache(MAX_BYTES, lambda entry: entry[1])

    async def __call__(self, request: Request, proceed: Next) -> Outcome:
        call, now, seconds = request.call, request.access, request.available.settings.cache_seconds
        if request.is_write or request.tool.is_private or not seconds:
            return await proceed(request)
        state = [now.editions[call.server], await request.db.run(servers.revision, call.server)]
        key = json.dumps([request.ctx.user.id, call.server, call.tool, state, call.arguments], sort_keys=True)
        began = time.monotonic()
        if (kept := self._kept.get(key)) and began - kept[0] < seconds:
            return replace(kept[2], status="cached", duration_ms=None, untrusted=request.tool.untrusted)
        outcome = await proceed(request)
        size = 1000 + len(key) + len(outcome.result) + sum(len(file.content) for file in outcome.files)
        if outcome.status == "ok" and size <= LARGEST_BYTES:
            self._kept[key] = began, size, replace(outcome, exchange=())
        return outcome
