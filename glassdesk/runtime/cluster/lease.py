"""On PostgreSQL, keeps this process's hold on its runs, and lets go of those that another has taken."""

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
async def leasing(db: Database, live: Mapping[str, Run]) -> AsyncIterator[None]:
    await db.run(leases.renew)
    task = asyncio.create_task(_keep_renewed(db, live))
    try:
        yield
    finally:
        await stop(task)
        with suppress(StorageError):
            await db.run_once(leases.give_up)  # so that nobody waits for it to expire


async def _keep_renewed(db: Database, live: Mapping[str, Run]) -> None:
    strays: set[str] = set()
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        with suppress(StorageError):
            working = list(live.values())
            held = await db.run(leases.renew)
            for run in working:
                if held.get(run.id) != run.ctx.epoch:
                    run.stop()
            # A commit that broke off may have given us a run all the same. One that is only being launched is not
            # found twice.
            before, strays = strays, held.keys() - live.keys() - {run.id for run in working}
            if before & strays:
                await db.run(leases.release, before & strays)
