"""Wraps DBOS as a queue for jobs that must be done, however often the process dies meanwhile.

DBOS is given only ids. It has threads and a loop of its own, and hands each job back to the app's loop.
"""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID
from sqlalchemy import URL

from glassdesk.core.settings import Settings
from glassdesk.store.db.database import Database
from glassdesk.store.db.engines import STALL_SECONDS

QUEUE = "glassdesk"
PICK_UP_SECONDS = 0.5
CONNECTIONS = 5


class DbosEngine:
    """A process can have only one engine. Its methods block, so call them in a thread."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        loop: asyncio.AbstractEventLoop,
        do_job: Callable[[str], Coroutine[Any, Any, None]],
    ) -> None:
        url = db.engine.url
        if not db.is_shared:  # it gets a file beside ours, since SQLite has one writer at a time
            url = URL.create("sqlite", database=str(settings.data_dir / "dbos.db"))

        # A job is never given up on, since one that waits for a person may see any number of restarts.
        @DBOS.workflow(name="job", max_recovery_attempts=None)
        async def job(name: str) -> None:
            # The context is fresh, so that nothing of DBOS's own reaches the app's loop.
            future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, do_job(name), loop)
            await asyncio.wrap_future(future)

        self._job = job
        address = url.render_as_string(hide_password=False)
        DBOS(
            config={
                "name": "glassdesk",
                "system_database_url": address,
                # This is fixed, or an upgrade would leave what is pending to a Glassdesk that is gone.
                "application_version": "1",
                "executor_id": db.process_id if db.is_shared else "local",
                "sys_db_pool_size": CONNECTIONS,
                "sys_db_idle_transaction_timeout_sec": STALL_SECONDS,
                "log_level": "CRITICAL" if db.is_shared else "ERROR",  # it logs a traceback at each try to reconnect
            }
        )
        DBOS.launch()
        self._queue = DBOS.register_queue(QUEUE, polling_interval_sec=PICK_UP_SECONDS)

    def enqueue(self, name: str, seconds: float = 0) -> None:
        """Queues a job to begin in so many seconds. A job whose name DBOS has had before is not done again."""
        delay = seconds if seconds > 0 else None
        with SetWorkflowID(name), SetEnqueueOptions(delay_seconds=delay):
            self._queue.enqueue(self._job, name)

    def rescue(self, alive: set[str]) -> None:
        """Queues again the jobs that a dead replica had begun."""
        begun = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        stranded = [job.workflow_id for job in begun if job.executor_id not in alive]
        if stranded:
            DBOS.resume_workflows(stranded, queue_name=QUEUE)

    def forget_done(self, before: datetime) -> None:
        options: dict[str, Any] = {"limit": 500, "load_input": False, "load_output": False}
        while done := DBOS.list_workflows(completed_before=before.isoformat(), **options):
            DBOS.delete_workflows([job.workflow_id for job in done])

    def close(self) -> None:
        logging.getLogger("dbos").setLevel(logging.CRITICAL)  # it takes the jobs that stay pending for faults
        DBOS.destroy(destroy_registry=True)
