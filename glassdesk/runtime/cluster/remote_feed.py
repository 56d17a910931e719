"""Following and stopping a run that another process holds."""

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

# Topics of the bus, for whoever holds the run. A run's events go under its id.
FOLLOW, STOP = "follow", "stop"
LOOK_SECONDS = 2

_EVENTS = TypeAdapter(list[Event])


class RemoteFeed(Feed):
    """Begins as the stored record. While it is waited on, the holder sends the rest. In a silence, it reads again."""

    def __init__(self, record: RunRecord, db: Database) -> None:
        super().__init__(record.run.id, record.events())
        self._db, self._user_id = db, record.run.user_id

    async def follow(self, after: int = 0) -> AsyncIterator[list[Event]]:
        with self._kept_up():
            async for batch in super().follow(after):
                yield batch

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        with self._kept_up():
            await super().until(condition, seconds)

    @contextmanager
    def _kept_up(self) -> Iterator[None]:
        task = asyncio.create_task(self._keep_up())
        try:
            with self._db.bus.hearing(self.run_id, self._hear):
                yield
        finally:
            task.cancel()

    def _hear(self, news: dict[str, Any]) -> None:
        if news["after"] <= self.position:  # or some were lost, and are asked for again
            self.extend(_EVENTS.validate_python(news["events"]))

    async def _keep_up(self) -> None:
        while not self.closed:
            self._db.bus.send(FOLLOW, {"run": self.run_id, "after": (before := self.position)})
            await asyncio.sleep(LOOK_SECONDS)
            try:
                with suppress(StorageError):
                    if self.position == before:
                        self.extend((await self._db.run(records.of_run, self._user_id, self.run_id)).events())
            except NotFound:
                self.end()


class Relay:
    """The holder's side. A run's events go on the bus only once someone has asked for them."""

    def __init__(self, bus: Bus, live: Mapping[str, Run]) -> None:
        self._bus, self._live = bus, live
        self._relaying: dict[str, asyncio.Task[None]] = {}
        bus.hear(FOLLOW, self._follow)
        bus.hear(STOP, lambda run_id: live[run_id].stop() if run_id in live else None)

    def _follow(self, wish: dict[str, Any]) -> None:
        if run := self._live.get(wish["run"]):
            self._send(run.id, wish["after"], run.feed.since(wish["after"]))
            if run.id not in self._relaying:
                self._relaying[run.id] = asyncio.create_task(self._relay(run.feed, run.feed.last_seq))

    async def _relay(self, feed: Feed, after: int) -> None:
        async for batch in feed.follow(after):
            self._send(feed.run_id, after, batch)
            after = batch[-1].seq
        del self._relaying[feed.run_id]

    def _send(self, run_id: str, after: int, events: list[Event]) -> None:
        if events:
            self._bus.send(run_id, {"after": after, "events": _EVENTS.dump_python(events, mode="json")})
