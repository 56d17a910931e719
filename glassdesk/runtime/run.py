"""One piece of work. It owns its task, and outlives the tab or request that began it."""

import asyncio
import contextvars
import logging
from itertools import groupby

from glassdesk.core.actors import Actor, actor
from glassdesk.core.context import Agent, RunContext
from glassdesk.core.errors import Conflict, GlassdeskError, StorageError
from glassdesk.core.events import Ending, RunEnded, Text
from glassdesk.core.feed import has_open_steps, until_settled
from glassdesk.core.i18n import _, language
from glassdesk.gate.gate import Gate
from glassdesk.runtime.figures import figures_of
from glassdesk.store import runs
from glassdesk.store.db.database import Database
from glassdesk.store.records import end_event
from glassdesk.store.tables.runs import MessageRow, RunRow
from glassdesk.telemetry import metrics, traces

log = logging.getLogger(__name__)

RETRY_SECONDS = 1


class Run:
    def __init__(self, row: RunRow, ctx: RunContext, agent: Agent, db: Database, gate: Gate) -> None:
        self.id, self.ctx, self.feed = ctx.run_id, ctx, ctx.feed
        self.number = row.number  # in its thread
        self._db, self._gate = db, gate
        # A fresh context, so that nothing of the request that began the run lives on in it.
        context = contextvars.Context()
        context.run(traces.trace_id.set, ctx.trace_id)
        context.run(language.set, row.language)
        context.run(actor.set, Actor.of(ctx.user, ctx.caller))
        self._work = asyncio.create_task(self._within_time(agent), context=context.copy())
        self.task = asyncio.create_task(self._see_through(), context=context)

    def stop(self) -> None:
        if not self._work.cancelling():
            self._work.cancel()

    async def cancel(self) -> None:
        """Returns once the run has ended."""
        self.stop()
        await self.feed.changes.until(lambda: self.feed.closed)

    async def suspend(self) -> None:
        """Stops work and leaves the run open, for the next start to resume."""
        if not (self._work.done() or self._work.cancelling()) or self.feed.closed:
            self.task.cancel()
            self._work.cancel()
        await asyncio.wait([self._work, self.task], timeout=5)

    async def settled(self) -> None:
        """Returns once the run has ended, or can do nothing but wait for a person."""
        async for _batch in until_settled(self.feed):
            pass

    async def _within_time(self, agent: Agent) -> None:
        names = {"gen_ai.conversation.id": self.ctx.thread_id, "glassdesk.run_id": self.id}
        with traces.span("invoke_agent", "", names | {"glassdesk.caller": self.ctx.caller}):
            async with self.ctx.clock.running():
                await agent(self.ctx)

    async def _see_through(self) -> None:
        try:
            await asyncio.wait([self._work])
            status, cause = self._ending()
            seconds, caller = self.ctx.clock.spent, self.ctx.caller
            metrics.runs.labels(caller, status).inc()
            metrics.run_seconds.labels(caller).observe(seconds)
            facts = {"user": self.ctx.user.name, "run_id": self.id, "caller": caller, "status": status}
            log.info("Run ended", extra=facts | {"duration_ms": round(seconds * 1000)})
            await self._end(status, cause)
        except Conflict as error:
            log.warning("Run %s: %s", self.id, error)
        finally:
            self.feed.end()

    def _ending(self) -> tuple[Ending, str | None]:
        if self._work.cancelled():
            return "cancelled", None
        error = self._work.exception()
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if error is None:
            return "done", None
        if isinstance(error, GlassdeskError):
            log.warning("Run %s failed: %s", self.id, str(error).partition("\n")[0][:500])
            return "failed", str(error)
        log.error("Run %s failed", self.id, exc_info=error)
        message = _("Glassdesk itself failed: try again, or give an admin the trace id %(id)s.", id=self.ctx.trace_id)
        return "failed", message

    async def _end(self, status: Ending, error: str | None) -> None:
        """If the disk is full, followers are told at once, and the thread is unlocked as soon as there is room."""
        while True:
            try:
                if status == "failed":
                    await self._save_text()
                if status != "done" or has_open_steps(self.feed):
                    await self._gate.abandon(self.ctx)
                figures = await figures_of(self.ctx, self._db)
                row = await self._db.run(runs.end, self.ctx, self.feed.position + 1, status, error, figures)
            except StorageError as failure:
                self.feed.end(RunEnded(run_id=self.id, seq=self.feed.position + 1, status="failed", error=str(failure)))
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.feed.end(end_event(row))
                return

    async def _save_text(self) -> None:
        """What was shown is kept, even if saving it is what failed."""
        texts = (event for event in self.feed.events if isinstance(event, Text))
        for message_id, group in groupby(texts, key=lambda event: event.message_id):
            pieces = list(group)
            text = "".join(piece.text for piece in pieces)
            message = MessageRow(id=message_id, run_id=self.id, seq=pieces[-1].seq, role="assistant", text=text)
            await self._db.run(runs.say, self.ctx, message)
