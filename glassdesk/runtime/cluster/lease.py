"""Keeps this process's hold on its runs on PostgreSQL, and stops those that another process has taken."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from glassdesk.core.concurrency import stop
from glassdesk.core.errors import StorageError
from glassdesk.runtime.run import Run
from glassdesk.store import leases
from glassdesk.store.db.database import Database

RENEW_SECONDS = 2


@asynccontextmanager
async def hold_lease(db: Database, live: Mapping[str, Run]) -> AsyncIterator[None]:
    await db.run(leases.renew)
    task = asyncio.create_task(_keep_renewed(db, live))
    try:
        yield
    finally:
        await stop(task)
        with suppress(StorageError):
            await db.run_once(leases.give_up)  # so that nobody waits for it to expire


async def _keep_renewed(db: Database, live: Mapping[str, Run]) -> None:
    # A stray is a run that the database says is ours, and that is not live here. A commit that broke off can leave one.
    earlier_strays: set[str] = set()
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        with suppress(StorageError):
            working = list(live.values())
            held_epochs = await db.run(leases.renew)
            for run in working:
                if held_epochs.get(run.id) != run.ctx.epoch:
                    run.stop()
            strays = held_epochs.keys() - live.keys() - {run.id for run in working}
            # A run that is only being launched looks like a stray too, but not twice in a row.
            seen_twice = strays & earlier_strays
            earlier_strays = strays
            if seen_twice:
                await db.run(leases.release, seen_twice)
