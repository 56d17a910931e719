"""Keeps a DBOS job for each timer's next time, and for each open run that has a plan or that a timer began.

After a crash DBOS runs such a run's job again, which takes the run up. On SQLite it starts only once there is a job.
Among replicas it also hands each run and job of a dead one to one that lives.

A job is nothing but its name, which has one of four forms:

- `RUN` sees a run through to its end.
- `RUN#TIME` takes over a run that no replica holds.
- `TIMER@TIME` fires a timer.
- `tidy@HOUR` deletes old data.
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

from glassdesk.core.concurrency import run_uninterrupted, stop
from glassdesk.core.errors import NotFound, StorageError
from glassdesk.core.events import Event, StepEvent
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

# Work that another process has made, such as `glassdesk ask`, is found within this time.
POLL_SECONDS = 15
# The server's start waits this long for DBOS to take up the open runs.
RECOVERY_SECONDS = 5
RETRY_SECONDS = 5
# Each replica looks this often for runs and jobs of a dead one.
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
    # The server's start waits until these have been taken up, so that they can be followed at once.
    _awaited_run_ids: set[str] = field(default_factory=set)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.db.is_shared:
            self._awaited_run_ids = set(await self.db.run(runs.list_playing_ids))
        tasks = [asyncio.create_task(self._keep_enqueuing())]
        if self.db.is_shared:
            tasks.append(asyncio.create_task(self._keep_rescuing()))
        try:
            await self.sessions.changes.until(lambda: not self._awaited_run_ids, RECOVERY_SECONDS)
            yield
        finally:
            await stop(*tasks)
            if self._engine:
                await asyncio.to_thread(self._engine.close)

    async def _keep_enqueuing(self) -> None:
        while True:
            changed = self.sessions.changes.next()
            try:
                jobs = await self.db.run(self._pending_jobs)
                # DBOS is not started just to tidy up after itself.
                if jobs or self.db.is_shared or retention.is_wanted(self.cleanups):
                    jobs[f"{TIDY}@{now():%Y-%m-%dT%H}"] = 0
                await run_uninterrupted(asyncio.to_thread(self._enqueue, jobs, asyncio.get_running_loop()))
            except (StorageError, SQLAlchemyError) as error:
                log.error("Schedules cannot be kept: %s", error)
            await self.sessions.changes.until(changed, POLL_SECONDS)

    async def _keep_rescuing(self) -> None:
        backs_off_until = 0.0
        while True:
            await asyncio.sleep(RESCUE_SECONDS)
            try:
                alive, unheld = await self.db.run_once(leases.expire)
                if monotonic() < backs_off_until:
                    await self._begin_due_work(unheld)
                if self._engine:
                    await run_uninterrupted(asyncio.to_thread(_rescue, self._engine, alive, unheld))
            except (StorageError, SQLAlchemyError):
                backs_off_until = monotonic() + BACK_OFF_SECONDS

    async def _begin_due_work(self, unheld: list[str]) -> None:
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
        pending = {}
        # Timers are read first, so that the run of one that fires meanwhile is not missed.
        for jobs in self.timed_jobs:
            for timer_id, due in jobs.due_times(session):
                pending[f"{timer_id}@{due.isoformat()}"] = (due - now()).total_seconds()
        pending |= dict.fromkeys(runs.list_playing_ids(session), 0.0)
        for jobs in self.timed_jobs:
            pending |= dict.fromkeys(jobs.unfinished_run_ids(session), 0.0)
        return pending

    def _enqueue(self, jobs: dict[str, float], loop: asyncio.AbstractEventLoop) -> None:
        """Hands DBOS the jobs that are new. DBOS is imported and started when there first is one."""
        if jobs and self._engine is None:
            from glassdesk.runtime.cluster.dbos_engine import DbosEngine

            self._engine = DbosEngine(self.settings, self.db, loop, self._do_job)
        for name in jobs.keys() - self._enqueued:
            assert self._engine
            self._engine.enqueue(name, jobs[name])
        self._enqueued = set(jobs)

    async def _do_job(self, name: str) -> None:
        """Does a job, and tries again while its data is out of reach, since DBOS would take a failure as final."""
        while True:
            with suppress(StorageError, NotFound):
                return await self._try_job(*re.split("([@#])", name))
            await asyncio.sleep(RETRY_SECONDS)

    async def _try_job(self, id: str, sign: str = "", time: str = "") -> None:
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
        """Begins or takes up a run, follows it to its end, and tells the timed jobs of each wait and of that end."""
        for jobs in self.timed_jobs:
            await jobs.begin(run_id)
        await self.sessions.take_up(run_id)
        self._awaited_run_ids.discard(run_id)
        self.sessions.changes.notify()
        while user := await self.db.run(runs.find_user_while_open, run_id):
            feed = await self.sessions.feed(user, run_id)
            async for batch in feed.follow():
                await self._announce_waits(run_id, batch)
            run = self.sessions.live.get(run_id)
            if run:
                await asyncio.wait([run.task])
        for jobs in self.timed_jobs:
            await jobs.finish(run_id)

    async def _announce_waits(self, run_id: str, events: list[Event]) -> None:
        latest = {event.step.id: event.step for event in events if isinstance(event, StepEvent)}
        for step in latest.values():
            if step.status == "waiting":
                for jobs in self.timed_jobs:
                    await jobs.announce_wait(run_id, step)


def _rescue(engine: "DbosEngine", alive: set[str], unheld: list[str]) -> None:
    """Queues a takeover of each run that no replica holds, and queues the jobs of dead replicas again."""
    for run_id in unheld:
        # Replicas mostly agree on this time, and so on the name. If they do not, a run is still taken only once.
        time = int(now().timestamp()) // RESCUE_SECONDS
        engine.enqueue(f"{run_id}#{time}")
    engine.rescue(alive)
