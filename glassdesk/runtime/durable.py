"""Keeps a DBOS job for each schedule's next time, and for each open run of a workflow, routine or schedule.

After a crash DBOS runs such a run's job again, which takes the run up. It starts only once there is a job.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import Session

from glassdesk.core.concurrency import stop, uninterrupted
from glassdesk.core.errors import StorageError
from glassdesk.core.events import StepEvent
from glassdesk.core.settings import Settings
from glassdesk.runtime.firings import Firings
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import runs, schedules
from glassdesk.store.database import Database
from glassdesk.store.tables import now

if TYPE_CHECKING:
    from glassdesk.runtime.engine import Engine

log = logging.getLogger(__name__)

# What another process has made, such as `glassdesk ask`, is found by looking.
LOOK_SECONDS, RECOVERY_SECONDS = 15, 5


@dataclass
class Durable:
    db: Database
    settings: Settings
    sessions: Sessions
    firings: Firings
    _engine: "Engine | None" = None
    _left: set[str] = field(default_factory=set)
    _untaken: set[str] = field(default_factory=set)  # the start waits for these, so that they can be followed at once

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._untaken = set(await self.db.run(runs.playing_ids))
        keeping = asyncio.create_task(self._keep_up())
        try:
            await self.sessions.changes.until(lambda: not self._untaken, RECOVERY_SECONDS)
            yield
        finally:
            await stop(keeping)
            if self._engine:
                await asyncio.to_thread(self._engine.close)

    async def _keep_up(self) -> None:
        while True:
            changed = self.sessions.changes.next()
            try:
                jobs = await self.db.run(_jobs)
                await uninterrupted(asyncio.to_thread(self._leave, jobs, asyncio.get_running_loop()))
            except (StorageError, SQLAlchemyError) as error:
                log.error("Schedules cannot be kept: %s", error)
            await self.sessions.changes.until(changed, LOOK_SECONDS)

    def _leave(self, jobs: dict[str, float], loop: asyncio.AbstractEventLoop) -> None:
        if jobs and self._engine is None:
            from glassdesk.runtime.engine import Engine

            self._engine = Engine(self.settings, self.db.engine.url, loop, self._do)
        for name in jobs.keys() - self._left:
            assert self._engine
            self._engine.leave(name, jobs[name])
        self._left = set(jobs)

    async def _do(self, job: str) -> None:
        id, _at, due = job.partition("@")
        while True:
            with suppress(StorageError):  # DBOS would take a failure as final
                return await (self.firings.fire(id, datetime.fromisoformat(due)) if due else self._see_through(id))
            await asyncio.sleep(LOOK_SECONDS)

    async def _see_through(self, run_id: str) -> None:
        await self.firings.begin(run_id)
        run = await self.sessions.take_up(run_id)
        self._untaken.discard(run_id)
        self.sessions.changes.notify()
        if run:
            async for batch in run.feed.follow():
                latest = {event.step.id: event.step for event in batch if isinstance(event, StepEvent)}
                for step in (each for each in latest.values() if each.status == "waiting"):
                    await self.firings.announce_wait(run_id, step)
            await asyncio.wait([run.task])
        await self.firings.finish(run_id)


def _jobs(session: Session) -> dict[str, float]:
    """Each with the seconds until it is due."""
    timers = {f"{id}@{due.isoformat()}": (due - now()).total_seconds() for id, due in schedules.due_times(session)}
    return dict.fromkeys([*runs.playing_ids(session), *schedules.open_firings(session)], 0) | timers
