from dataclasses import dataclass
from datetime import timedelta

import pytest

from glassdesk.core.users import User
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.drafts import Draft
from glassdesk.features.schedules.service import Schedules
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import threads
from glassdesk.store.tables.base import now

MONTHLY = "0 8 1 * *"
CHECK = Work(kind="prompt", target="Check the till")


@dataclass
class Planner:
    """A user's schedules, with a clock that the test turns in the place of the durable jobs."""

    runtime: Runtime
    user: User
    firings: int = 0

    @property
    def service(self):
        return self.runtime.service(Schedules)

    @property
    def dispatcher(self):
        return self.runtime.service(ScheduleDispatcher)

    async def add(self, work=CHECK, cron=MONTHLY, timezone="UTC", at=None, approval=None, **draft):
        return await self.service.add(self.user, Draft(work, **draft), cron, timezone, at=at, approval=approval)

    async def read(self, schedule):
        return next(each for each in await self.service.list_owned(self.user) if each.id == schedule.id)

    async def fire(self, schedule, due=None):
        """Returns the firing, once its run has ended or waits."""
        db = self.runtime.db
        before = set(await db.run(queries.list_open_firing_ids))
        self.firings += 1
        due = due or now() + timedelta(seconds=self.firings)
        await db.run(queries.change, self.user.id, schedule.id, due_at=due)
        await self.dispatcher.fire(schedule.id, due)
        (firing_id,) = set(await db.run(queries.list_open_firing_ids)) - before
        await self.dispatcher.begin(firing_id)
        await self.settle(firing_id)
        return (await self.read(schedule)).past_runs[0]

    async def settle(self, firing_id):
        if run := self.runtime.sessions.live.get(firing_id):
            await self.dispatcher.settle(run)
        else:
            await self.dispatcher.finish(firing_id)

    async def report(self, firing):
        return await self.runtime.sessions.report(self.user, firing.run_id)

    async def decide(self, firing, decision):
        run = self.runtime.sessions.live[firing.run_id]
        (waiting,) = [step for step in (await self.report(firing)).steps if step.status == "waiting"]
        await self.runtime.gate.decide(self.user, waiting.approval.id, decision)
        await run.task
        await self.dispatcher.finish(run.id)

    async def chats(self):
        return [thread.id for thread in await self.runtime.db.run(threads.list_threads, self.user.id, "", 100, 0)]


@pytest.fixture
async def planner(runtime, admin, till):
    return Planner(runtime, admin)
