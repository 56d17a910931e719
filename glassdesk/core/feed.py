"""Passes the events of one run to any number of followers, who may join at any time."""

import asyncio
from bisect import bisect_right
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import TypeVar

from glassdesk.core.concurrency import Signal, run_uninterrupted
from glassdesk.core.events import Event, RunEnded, StepEvent, Text
from glassdesk.core.steps import OPEN, Step

E = TypeVar("E", bound=Event)


class Feed:
    def __init__(self, run_id: str, past: Iterable[Event] = (), position: int = 0) -> None:
        self.run_id = run_id
        self.events = list(past)
        self.position = max(position, self.last_seq)
        self.changes = Signal()
        self.closed = False
        self._order = asyncio.Lock()

    async def write(self, message_id: str, text: str) -> None:
        async with self._order:
            self._add(Text(run_id=self.run_id, seq=self.position + len(text), message_id=message_id, text=text))

    async def publish(self, store: Callable[[int], Awaitable[E]]) -> E:
        """Has `store` commit a change at the next position, then announces it: both happen, or neither."""

        async def store_and_announce() -> E:
            async with self._order:
                event = await store(self.position + 1)
                self._add(event)
                return event

        return await run_uninterrupted(store_and_announce())

    def end(self, event: RunEnded | None = None) -> None:
        """Closes the feed. Without an event, the run is not over, but goes on in another process."""
        if event and not self.closed:
            self._add(event)
        self.closed = True
        self.changes.notify()

    async def follow(self, after: int = 0) -> AsyncIterator[list[Event]]:
        """Yields all that has happened since the last yield, so a slow follower gets fewer, larger batches."""
        while True:
            await self.changes.until(lambda: self.closed or self.last_seq > after)  # noqa: B023
            batch = self.since(after)
            if not batch:
                return
            after = batch[-1].seq
            yield batch

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        await self.changes.until(lambda: self.closed or condition(), seconds)

    def since(self, after: int) -> list[Event]:
        return _events_after(self.events, after)

    def extend(self, events: list[Event]) -> None:
        """Adds those of the events that the feed does not have yet."""
        for event in _events_after(events, self.position):
            if isinstance(event, RunEnded):
                self.end(event)
            else:
                self._add(event)

    @property
    def steps(self) -> list[Step]:
        """Returns the steps as they now stand, in the order in which they began."""
        return list(_latest_steps_in(self.events).values())

    @property
    def last_seq(self) -> int:
        return self.events[-1].seq if self.events else 0

    def _add(self, event: Event) -> None:
        self.events.append(event)
        self.position = event.seq
        self.changes.notify()


async def follow_until_settled(feed: Feed) -> AsyncIterator[list[Event]]:
    """Follows a run until it has ended, or can do nothing but wait for a person."""
    open_steps: dict[str, Step] = {}
    async for batch in feed.follow():
        yield batch
        latest = open_steps | _latest_steps_in(batch)
        open_steps = {id: step for id, step in latest.items() if step.status in OPEN}
        if _are_only_waiting(open_steps.values()):
            return


def is_settled(feed: Feed) -> bool:
    return feed.closed or _are_only_waiting(feed.steps)


def has_open_steps(feed: Feed) -> bool:
    return any(step.status in OPEN for step in feed.steps)


def _latest_steps_in(events: list[Event]) -> dict[str, Step]:
    return {event.step.id: event.step for event in events if isinstance(event, StepEvent)}


def _are_only_waiting(steps: Iterable[Step]) -> bool:
    """Says whether some step is open, and each open step waits for a person or for the steps inside it."""
    open_steps = [step for step in steps if step.status in OPEN]
    parent_ids = {step.parent_id for step in open_steps}
    innermost_statuses = {step.status for step in open_steps if step.id not in parent_ids}
    return innermost_statuses == {"waiting"}


def _events_after(events: list[Event], after: int) -> list[Event]:
    batch = events[bisect_right(events, after, key=lambda event: event.seq) :]
    if batch and isinstance(batch[0], Text):  # the follower may have the beginning of this text already
        first = batch[0]
        batch[0] = first.model_copy(update={"text": first.text[after - first.seq :]})
    return batch
