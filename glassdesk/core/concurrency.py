"""Provides the small asyncio tools that several layers need."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class Signal:
    """A signal wakes whoever waits for some state to change."""

    def __init__(self, tell_others: Callable[[], None] = lambda: None) -> None:
        self._changed = asyncio.Event()
        self._tell_others = tell_others

    def notify(self) -> None:
        """Wakes the waiters in this process, and tells any other processes."""
        self.wake()
        self._tell_others()

    def wake(self) -> None:
        """Wakes the waiters in this process alone."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        """Returns once `condition` holds, or after `seconds`."""
        if condition():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()

    def next(self) -> Callable[[], bool]:
        """Returns a condition that holds from the next change on."""
        return self._changed.is_set


async def run_uninterrupted(work: Awaitable[T]) -> T:
    """Lets `work` finish before a cancellation takes effect."""
    future = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.wait([future])
        if not future.cancelled():
            future.exception()  # or asyncio would log it as never retrieved
        raise


async def stop(*tasks: asyncio.Future[Any] | None) -> None:
    """Cancels the tasks, and waits until they have cleaned up."""
    started = [task for task in tasks if task]
    for task in started:
        task.cancel()
    await asyncio.gather(*started, return_exceptions=True)


async def first_of(*works: Awaitable[T]) -> T:
    """Returns the result of whichever work ends first, and stops the others."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        await stop(*tasks)
