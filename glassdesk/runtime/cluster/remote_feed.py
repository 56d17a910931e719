"""Follows and stops a run that another process holds."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import TypeAdapter

from glassdesk.core.errors import NotFound, StorageError
from glassdesk.core.events import Event
from glassdesk.core.feed import Feed
from glassdesk.runtime.run import Run
from glassdesk.store import records
from glassdesk.store.db.bus import Bus
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord

# These topics of the bus reach whoever holds a run. The run's events come back with its id as their topic.
FOLLOW = "follow"
STOP = "stop"
POLL_SECONDS = 2

_EVENTS = TypeAdapter(list[Event])


class RemoteFeed(Feed):
    """A remote feed begins with the stored events, and gets the rest from the run's holder while it is waited on.

    If nothing comes for a while, it reads the stored record again.
    """

    def __init__(self, record: RunRecord, db: Database) -> None:
        super().__init__(record.run.id, record.events())
        self._db = db
        self._user_id = record.run.user_id

    async def follow(self, after: int = 0) -> AsyncIterator[list[Event]]:
        with self._listening():
            async for batch in super().follow(after):
                yield batch

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        with self._listening():
            await super().until(condition, seconds)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        task = asyncio.create_task(self._keep_asking())
        try:
            with self._db.bus.hearing(self.run_id, self._hear):
                yield
        finally:
            task.cancel()

    def _hear(self, message: dict[str, Any]) -> None:
        # Events that would leave a gap are dropped. They come again, with the lost ones, when we next ask.
        if message["after"] <= self.position:
            self.extend(_EVENTS.validate_python(message["events"]))

    async def _keep_asking(self) -> None:
        while not self.closed:
            position_before = self.position
            self._db.bus.send(FOLLOW, {"run": self.run_id, "after": position_before})
            await asyncio.sleep(POLL_SECONDS)
            if self.position == position_before:
                await self._read_again()

    async def _read_again(self) -> None:
        try:
            with suppress(StorageError):
                record = await self._db.run(records.load_run, self._user_id, self.run_id)
                self.extend(record.events())
        except NotFound:
            self.end()


class FeedRelay:
    """The relay serves remote feeds from the holder's side. A run's events go on the bus only once they are wanted."""

    def __init__(self, bus: Bus, live: Mapping[str, Run]) -> None:
        self._bus = bus
        self._live = live
        self._relaying: dict[str, asyncio.Task[None]] = {}
        bus.hear(FOLLOW, self._follow)
        bus.hear(STOP, self._stop)

    def _follow(self, message: dict[str, Any]) -> None:
        run = self._live.get(message["run"])
        if run is None:
            return
        self._send(run.id, message["after"], run.feed.since(message["after"]))
        if run.id not in self._relaying:
            self._relaying[run.id] = asyncio.create_task(self._relay(run.feed, run.feed.last_seq))

    def _stop(self, run_id: str) -> None:
        if run_id in self._live:
            self._live[run_id].stop()

    async def _relay(self, feed: Feed, after: int) -> None:
        async for batch in feed.follow(after):
            self._send(feed.run_id, after, batch)
            after = batch[-1].seq
        del self._relaying[feed.run_id]

    def _send(self, run_id: str, after: int, events: list[Event]) -> None:
        if events:
            self._bus.send(run_id, {"after": after, "events": _EVENTS.dump_python(events, mode="json")})
