"""The session manager: each user's threads, and the one run at a time in each."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile
from typing import Any

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, Assistant
from glassdesk.agent.chat import ChatAgent
from glassdesk.agent.desk_tools import SERVER as DESK
from glassdesk.core.cleaning import storable
from glassdesk.core.concurrency import Signal, uninterrupted
from glassdesk.core.context import SCHEDULE, Agent, Clock, Mode, RunContext
from glassdesk.core.errors import Conflict, Forbidden, Invalid, NotFound, StorageError, TooLarge
from glassdesk.core.events import Event, RunEnded
from glassdesk.core.feed import Feed
from glassdesk.core.i18n import _, language
from glassdesk.core.settings import Settings
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import title
from glassdesk.core.users import User, makers_in
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.embeddings import Embeddings
from glassdesk.runtime import deleted_assistants
from glassdesk.runtime.assistants import Assistants
from glassdesk.runtime.cluster.remote_feed import STOP, RemoteFeed
from glassdesk.runtime.feature import BeforeTurn, RunKind
from glassdesk.runtime.notices import absences_for
from glassdesk.runtime.report import RunReport, report_of
from glassdesk.runtime.run import Run
from glassdesk.store import accounts, records, runs, threads
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow
from glassdesk.toolbox.toolbox import Toolbox

MESSAGE_LIMIT = 100_000
MAX_ATTACHED = 10
STOP_SECONDS = 3


def too_long() -> str:
    return _("This message is too long: shorten it to under 100,000 characters and send it again.")


def too_many_attached() -> str:
    return _("A message takes at most %(n)d attachments: remove some.", n=MAX_ATTACHED)


def _new_run(user: User, id: str | None, thread_id: str | None, **columns: Any) -> RunRow:
    """A given id is also that of its new thread."""
    if user.disabled:
        raise Forbidden(_("%(name)s is disabled: an admin can enable them under Admin, Users.", name=user.name))
    thread_id = thread_id or id or new_id()
    columns |= {"timezone": user.timezone, "language": language.get(), "makers": list(user.makers)}
    return RunRow(id=id or new_id(), thread_id=thread_id, user_id=user.id, **columns)


def _attached_to(record: RunRecord, db: Database) -> list[Call]:
    return [Call(step.server, step.tool, db.vault.open(step.sealed_arguments)) for step in record.attached]


@dataclass
class Sessions:
    settings: Settings
    db: Database
    gate: Gate
    toolbox: Toolbox
    embeddings: Embeddings
    assistants: Assistants
    chat: ChatAgent
    kinds: list[RunKind] = field(default_factory=list)
    before_turn: list[BeforeTurn] = field(default_factory=list)
    # Fires when there may be a new job for DBOS.
    changes: Signal = field(default_factory=Signal)
    live: dict[str, Run] = field(default_factory=dict)  # those that this process holds
    _taking_up: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def start(
        self,
        user: User,
        text: str,
        *,
        caller: str,
        thread_id: str | None = None,
        assistant: str | None = None,
        mode: Mode = "live",
        attached: Sequence[Call] = (),
        replaces: str | None = None,
        id: str | None = None,
    ) -> Run:
        """`attached` reads uploads or resources, or fills in a prompt. `replaces` is the run that it edits."""
        if len(text) >= MESSAGE_LIMIT:
            raise TooLarge(too_long())
        if len(attached) > MAX_ATTACHED:
            raise TooLarge(too_many_attached())
        if not text.strip():
            raise Invalid(_("The message is empty: write something first."))
        chosen, notice = await self._assistant_for(user, thread_id, assistant)
        replaced = await self._replaced(user, thread_id or "", replaces) if replaces else []
        attached = [*_attached_to(replaced[0], self.db), *attached] if replaced else attached
        row = _new_run(user, id, thread_id, caller=caller, assistant=chosen.name, mode=mode)
        message = MessageRow(run_id=row.id, seq=1, role="user", text=storable(text))
        calls = [replace(call, message_id=message.id, id=new_id()) for call in attached]
        agent = partial(self._chat, chosen, message.text, calls, notice)
        return await uninterrupted(self._begin(user, row, message, agent, not thread_id, replaces))

    async def start_call(
        self, user: User, call: Call, *, caller: str, thread_id: str | None = None, mode: Mode = "live"
    ) -> Run:
        """A run of one step, with no model."""

        async def agent(ctx: RunContext) -> None:
            await self.gate.call(call, ctx)

        row = _new_run(user, None, thread_id, caller=caller, mode=mode)
        message = MessageRow(run_id=row.id, seq=1, role="user", text=title(call.server, call.tool))
        return await uninterrupted(self._begin(user, row, message, agent, not thread_id))

    async def start_kind(
        self,
        kind: RunKind,
        user: User,
        text: str,
        *,
        caller: str,
        thread_id: str | None = None,
        mode: Mode = "live",
        id: str | None = None,
        plan: dict[str, Any] | None = None,
        thread_mode: Mode | None = None,
    ) -> Run:
        """Starts a feature's kind of run. Its `plan` is stored encrypted, and a durable job then sees it through."""
        row = _new_run(user, id, thread_id, caller=caller, mode=mode)
        if plan is not None:
            row.sealed_recipe = self.db.vault.seal(plan)
        message = MessageRow(run_id=row.id, seq=1, role="user", text=storable(text))
        agent = partial(kind.work, RunRecord(row, [message]))
        run = await uninterrupted(self._begin(user, row, message, agent, not thread_id, thread_mode=thread_mode))
        if plan is not None:
            self.changes.notify()
        return run

    async def take_up(self, run_id: str) -> Run | None:
        """An open run that no live process holds. One that is live here is only returned."""
        async with self._taking_up:
            if run_id not in self.live and (user_id := await self.db.run(runs.take_over, run_id)):
                user = await self.db.run(accounts.by_id, user_id)
                record = await self.db.run(records.of_run, user.id, run_id)
                user = replace(user, makers=makers_in(record.run.makers))
                run = self._launch(user, record, partial(self._resume, record))
                if user.disabled:
                    await run.cancel()
        return self.live.get(run_id)

    async def resume_open_runs(self) -> None:
        for run_id in await self.db.run(runs.open_ids):
            await self.take_up(run_id)

    async def suspend(self) -> None:
        await asyncio.gather(*(run.suspend() for run in self.live.values()))

    async def report(self, user: User, run_id: str) -> RunReport:
        live = self.live.get(run_id)
        last = live.feed.events[-1] if live else None
        record = await self.db.run(records.of_run, user.id, run_id)
        if isinstance(last, RunEnded) and not record.run.ending:  # it has ended, and that could not be stored
            raise StorageError(last.error)
        return report_of(record)

    async def report_after_deciding(self, user: User, step: StepRow) -> RunReport:
        """A second approver gets the step that they decided, and nothing else of another's run."""
        record = await self.db.run(records.of_step, step)
        return await self.report(user, step.run_id) if record.run.user_id == user.id else report_of(record)

    async def feed(self, user: User, run_id: str) -> Feed:
        live = self.live.get(run_id)
        record = await self.db.run(records.of_run, user.id, run_id)
        return live.feed if live else self._feed_of(record)

    async def follow(self, user: User, feed: Feed, after: int = 0) -> AsyncIterator[list[Event]]:
        """To the run's end, also if it passes to another process."""
        while True:
            async for batch in feed.follow(after):
                after = batch[-1].seq
                yield batch
            if isinstance(feed.events[-1], RunEnded):
                return
            try:
                feed = await self.feed(user, feed.run_id)
            except (NotFound, StorageError):
                return

    async def feeds(self, user: User, thread_id: str) -> list[Feed]:
        """One for each run of the thread. Only the last can be live."""
        before = dict(self.live)  # a run may end, or begin, while the thread is read
        thread = await self.db.run(records.of_thread, user.id, thread_id)
        live = before | self.live
        return [live[record.run.id].feed if record.run.id in live else self._feed_of(record) for record in thread]

    async def cancel(self, user: User, **which: str) -> None:
        """Stops the user's open runs: all of them, or the one with the given `id` or `thread_id`."""
        run_ids = await self.db.run(runs.open_ids, user_id=user.id, **which)
        await asyncio.gather(*(self._cancel(user, run_id) for run_id in run_ids))

    async def delete_thread(self, user: User, thread_id: str) -> None:
        await self.cancel(user, thread_id=thread_id)  # so that each open step gets its outcome in the audit log
        await self.db.run(threads.remove, user.id, thread_id)

    async def _cancel(self, user: User, run_id: str) -> None:
        """Another process's is stopped by that, which keeps what it has shown. If it does not, it is taken from it."""
        if run_id not in self.live and self.db.is_shared:
            feed = await self.feed(user, run_id)
            self.db.bus.send(STOP, run_id)
            await feed.until(lambda: False, STOP_SECONDS)
        async with self._taking_up:
            if run_id not in self.live and (await self.db.run(runs.take_over, run_id, by_force=True)) is not None:
                self._launch(user, await self.db.run(records.of_run, user.id, run_id), self.gate.abandon).stop()
        if run := self.live.get(run_id):
            await run.cancel()

    async def _assistant_for(self, user: User, thread_id: str | None, name: str | None) -> tuple[Assistant, str]:
        """Gives the named one, or else the thread's. If that has been deleted, it gives the default and a notice."""
        if name:
            return self.assistants.named(name), ""
        last = await self.db.run(runs.last_assistant, user.id, thread_id) if thread_id else None
        if last and last in self.assistants.all:
            return self.assistants.all[last], ""
        default = self.assistants.named(DEFAULT_ASSISTANT)
        return default, deleted_assistants.chat_notice(last, default) if last else ""

    async def _assistant_to_resume(self, record: RunRecord, ctx: RunContext) -> Assistant | None:
        name = record.run.assistant
        if name is None:
            return None
        if name in self.assistants.all:
            return self.assistants.all[name]
        default = self.assistants.named(DEFAULT_ASSISTANT)
        notice = deleted_assistants.run_notice(name, default)
        if all(message.text != notice for message in record.messages):
            await notify(self.db, ctx, notice)
        return default

    def _tools_of(self, record: RunRecord) -> list[str] | None:
        """None stands for all. A run never gains a tool by the deletion of its assistant."""
        if record.run.assistant is None:
            return None
        if assistant := self.assistants.all.get(record.run.assistant):
            return assistant.tools
        return deleted_assistants.tools_used_in(record)

    async def _replaced(self, user: User, thread_id: str, run_id: str) -> list[RunRecord]:
        thread = await self.db.run(records.of_thread, user.id, thread_id)
        return list(dropwhile(lambda record: record.run.id != run_id, thread))

    async def _begin(
        self,
        user: User,
        row: RunRow,
        message: MessageRow,
        agent: Agent,
        new_thread: bool,
        replaces: str | None = None,
        thread_mode: Mode | None = None,
    ) -> Run:
        rate = self.settings.runs_per_minute
        # Or it could be taken up between being stored and being launched.
        async with self._taking_up if row.sealed_recipe or row.caller == SCHEDULE else nullcontext():
            await self.db.run(
                runs.begin,
                row,
                message,
                new_thread=new_thread,
                per_minute=rate,
                replaces=replaces,
                thread_mode=thread_mode,
            )
            return self._launch(user, RunRecord(row, [message]), agent)

    def _launch(self, user: User, record: RunRecord, agent: Agent) -> Run:
        row = record.run
        tools = self._tools_of(record)
        ctx = RunContext(
            run_id=row.id,
            epoch=row.epoch,
            thread_id=row.thread_id,
            trace_id=row.trace_id,
            user=user,
            caller=row.caller,
            mode=row.mode,
            max_tool_calls=self.settings.run_tool_calls,
            clock=Clock(self.settings.run_seconds),
            # Each epoch starts past any position that a follower can have seen before a crash.
            feed=Feed(row.id, record.events(), position=row.epoch << 32),
            today=record.day,
            tools=None if tools is None else (*tools, DESK),
        )
        run = self.live[row.id] = Run(row, ctx, agent, self.db, self.gate)
        run.task.add_done_callback(lambda _task: self.live.pop(row.id, None))
        return run

    async def _chat(
        self, assistant: Assistant, text: str, attached: Sequence[Call], notice: str, ctx: RunContext
    ) -> None:
        if notice:
            await notify(self.db, ctx, notice)
        await self.toolbox.settled(ctx.user)
        absences = absences_for(ctx.user, self.toolbox, self.embeddings)
        if absences and absences != await self.db.run(records.last_notice, ctx.thread_id):
            await notify(self.db, ctx, absences)
        for call in attached:
            if (step := await self.gate.call(call, ctx)).status not in SUCCEEDED:
                raise Invalid(_("What you attached could not be read: %(cause)s", cause=step.result))
        for hook in self.before_turn:
            await hook(ctx, text)
        await self.chat(assistant, ctx)

    async def _resume(self, record: RunRecord, ctx: RunContext) -> None:
        if record.run.error:
            raise Conflict(record.run.error)
        if not any(step.status == "waiting" for step in record.steps):
            await notify(self.db, ctx, _("Glassdesk restarted, and has taken this up again."))
        assistant = await self._assistant_to_resume(record, ctx)
        await self.toolbox.settled(ctx.user)
        await self.gate.resume(ctx)
        if assistant:
            await self.chat(assistant, ctx)
            return
        for kind in self.kinds:
            if kind.matches(record.run):
                await kind.work(record, ctx)

    def _feed_of(self, record: RunRecord) -> Feed:
        if not record.run.ending:
            return RemoteFeed(record, self.db)
        feed = Feed(record.run.id, record.events())
        feed.end()
        return feed
