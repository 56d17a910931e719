"""Keeps a DBOS job for each schedule's next time, and for each open run of a workflow, routine or schedule.

After a crash DBOS runs such a run's job again, which takes the run up. On SQLite it starts only once there is a job.
Among replicas it also hands each run and job of a dead one to one that lives.

A job is its name: `RUN`, `RUN#TIME` to take that run over, `TIMER@TIME`, or `tidy@HOUR`.
"""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from time import monotonic
from typing import TYPE_CHECKING

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import Session

from glassdesk.core.concurrency import stop, uninterrupted
from glassdesk.core.errors import NotFound, StorageError
from glassdesk.core.events import StepEvent
from glassdesk.core.settings import Settings
from glassdesk.runtime import retention
from glassdesk.runtime.feature import Cleanup, TimedJobs
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import leases, runs
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import now

if TYPE_CHECKING:
    from glassdesk.runtime.cluster.dbos_engine import DbosEngine

log = logging.getLogger(__name__)

# What another process has made, such as `glassdesk ask`, is found by looking.
LOOK_SECONDS, RECOVERY_SECONDS = 15, 5
RESCUE_SECONDS = 2
# After an outage of the database, DBOS may wait this long before it tries again.
BACK_OFF_SECONDS = 90
TIDY = "tidy"


@dataclass
class DurableJobs:
    db: Database
    settings: Settings
    sessions: Sessions
    timed_jobs: Sequence[TimedJobs]
    cleanups: Sequence[Cleanup]
    _engine: "DbosEngine | None" = None
    _enqueued: set[str] = field(default_factory=set)
    _untaken: set[str] = field(default_factory=set)  # the start waits for these, so that they can be followed at once

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._untaken = set() if self.db.is_shared else set(await self.db.run(runs.playing_ids))
        keeping = asyncio.create_task(self._keep_up())
        rescuing = asyncio.create_task(self._keep_rescuing()) if self.db.is_shared else None
        try:
            await self.sessions.changes.until(lambda: not self._untaken, RECOVERY_SECONDS)
            yield
        finally:
            await stop(keeping, rescuing)
            if self._engine:
                await asyncio.to_thread(self._engine.close)

    async def _keep_up(self) -> None:
        while True:
            changed = self.sessions.changes.next()
            try:
                jobs = await self.db.run(self._pending_jobs)
                if jobs or self.db.is_shared or retention.is_wanted(self.cleanups):
                    jobs[f"{TIDY}@{now():%Y-%m-%dT%H}"] = 0
                await uninterrupted(asyncio.to_thread(self._enqueue, jobs, asyncio.get_running_loop()))
            except (StorageError, SQLAlchemyError) as error:
                log.error("Schedules cannot be kept: %s", error)
            await self.sessions.changes.until(changed, LOOK_SECONDS)

    async def _keep_rescuing(self) -> None:
        asleep_until = 0.0
        while True:
            await asyncio.sleep(RESCUE_SECONDS)
            try:
                alive, unheld = await self.db.run_once(leases.expire)
                if monotonic() < asleep_until:
                    await self._stand_in(unheld)
                if self._engine:
                    await uninterrupted(asyncio.to_thread(_rescue, self._engine, alive, unheld))
            except (StorageError, SQLAlchemyError):
                asleep_until = monotonic() + BACK_OFF_SECONDS

    async def _stand_in(self, unheld: list[str]) -> None:
        """Begins what is due, while DBOS may still be backing off. Its jobs then find that begun."""
        with suppress(NotFound):
            for run_id in unheld:
                await self.sessions.take_up(run_id)
            for jobs in self.timed_jobs:
                for timer_id, due in await self.db.run(jobs.due_times):
                    if due <= now():
                        await jobs.fire(timer_id, due)
                for run_id in await self.db.run(jobs.unfinished_run_ids):
                    await jobs.begin(run_id)

    def _pending_jobs(self, session: Session) -> dict[str, float]:
        """Returns the name of each job that should exist, with the seconds until it is due."""
        pending = dict.fromkeys(runs.playing_ids(session), 0.0)
        for jobs in self.timed_jobs:
            pending |= dict.fromkeys(jobs.unfinished_run_ids(session), 0.0)
            for timer_id, due in jobs.due_times(session):
                pending[f"{timer_id}@{due.isoformat()}"] = (due - now()).total_seconds()
        return pending

    def _enqueue(self, jobs: dict[str, float], loop: asyncio.AbstractEventLoop) -> None:
        if jobs and self._engine is None:
            from glassdesk.runtime.cluster.dbos_engine import DbosEngine

            self._engine = DbosEngine(self.settings, self.db, loop, self._do)
        for name in jobs.keys() - self._enqueued:
            assert self._engine
            self._engine.enqueue(name, jobs[name])
        self._enqueued = set(jobs)

    async def _do(self, job: str) -> None:
        while True:
            with suppress(StorageError, NotFound):  # DBOS would take a failure as final
                return await self._try(*re.split("([@#])", job))
            await asyncio.sleep(RECOVERY_SECONDS)

    async def _try(self, id: str, sign: str = "", time: str = "") -> None:
        if id == TIDY:
            await retention.apply(self.cleanups)
            if self._engine:
                await asyncio.to_thread(self._engine.forget_done, now() - timedelta(days=1))
        elif sign == "@":
            for jobs in self.timed_jobs:
                await jobs.fire(id, datetime.fromisoformat(time))
        elif sign == "#":
            await self.sessions.take_up(id)
        else:
            await self._see_through(id)

    async def _see_through(self, run_id: str) -> None:
        for jobs in self.timed_jobs:
            await jobs.begin(run_id)
        await self.sessions.take_up(run_id)
        self._untaken.discard(run_id)
        self.sessions.changes.notify()
        while user := await self.db.run(runs.user_while_open, run_id):
            async for batch in (await self.sessions.feed(user, run_id)).follow():
                latest = {event.step.id: event.step for event in batch if isinstance(event, StepEvent)}
                for step in (each for each in latest.values() if each.status == "waiting"):
                    for jobs in self.timed_jobs:
                        await jobs.announce_wait(run_id, step)
            if run := self.sessions.live.get(run_id):
                await asyncio.wait([run.task])
        for jobs in self.timed_jobs:
            await jobs.finish(run_id)


def _rescue(engine: "DbosEngine", alive: set[str], unheld: list[str]) -> None:
    for run_id in unheld:  # the replicas mostly agree on the name, and a run is taken only once anyway
        engine.enqueue(f"{run_id}#{int(now().timestamp()) // RESCUE_SECONDS}")
    engine.rescue(alive)
