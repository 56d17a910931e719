"""Builds the kernel, takes in the features, and starts and stops them all."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TypeVar, cast

from glassdesk.agent.chat import ChatAgent
from glassdesk.agent.library import SHIPPED, Library
from glassdesk.agent.tool_selector import are_many
from glassdesk.core.concurrency import stop
from glassdesk.core.errors import StorageError
from glassdesk.core.settings import Settings
from glassdesk.gate.gate import Gate
from glassdesk.gate.pipeline import Slots
from glassdesk.inference.embeddings import Embeddings, english_embeddings_for
from glassdesk.inference.models import Models
from glassdesk.runtime.accounts import Accounts
from glassdesk.runtime.assistants import Assistants
from glassdesk.runtime.chats import Chats
from glassdesk.runtime.cluster.durable_jobs import DurableJobs
from glassdesk.runtime.cluster.lease import hold_lease
from glassdesk.runtime.cluster.remote_feed import FeedRelay
from glassdesk.runtime.feature import Cleanup, Feature, Task, TimedJobs
from glassdesk.runtime.retention import in_batches
from glassdesk.runtime.sessions import Sessions
from glassdesk.runtime.warm_up import WarmUp
from glassdesk.store import threads
from glassdesk.store.audit import chain, mark_check
from glassdesk.store.audit.setup_log import State
from glassdesk.store.db.database import Database
from glassdesk.store.db.instance_lock import hold_instance_lock
from glassdesk.telemetry import traces
from glassdesk.toolbox.config import secrets
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.jobs.runner import JobRunner
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.toolbox import Toolbox

Service = TypeVar("Service")

# A change that another process makes without a signal is found within this time.
POLL_SECONDS = 5


def _mask_server_config(config: State) -> State:
    return secrets.mask_secrets(ServerConfig.model_validate(config)).model_dump()


class Runtime:
    """The runtime holds the one instance of each part of the kernel, and what the features have added."""

    def __init__(self, settings: Settings, slots: Slots) -> None:
        self.settings = settings
        self.is_draining = False
        self.db = Database(settings, _mask_server_config)
        # This fires when a server's or the model's health changes, or anything else that open pages show.
        self.changes = self.db.bus.signal("changes")
        self.accounts = Accounts(self.db)
        self.models = Models(self.db, settings, self.changes)
        self.toolbox = Toolbox(self.db, settings, self.changes)
        self.job_runner = JobRunner()
        self.gate = Gate(self.db, [self.toolbox], self.changes, slots)
        self.embeddings = Embeddings(settings.embedding_model, settings, self.db)
        self.search = ToolSearch(self.db, self.embeddings, english_embeddings_for(settings, self.db))
        self.library = Library.of([SHIPPED, settings.own_agents])
        self.assistants = Assistants(self.db, self.library.assistants, self.changes)
        chat = ChatAgent(self.db, self.gate, self.toolbox, self.models, self.search, settings.recent_messages)
        self.warm_up = WarmUp(chat, self.assistants, self.models, self.toolbox)
        self._chats = Chats(self.db, self.gate, self.toolbox, self.embeddings, self.assistants, chat)
        self.sessions = Sessions(settings, self.db, self.gate, self.toolbox, self.assistants, self._chats)
        self._relay = FeedRelay(self.db.bus, self.sessions.live)

        self.cleanups = [Cleanup("chats", settings.keep_chats_days, in_batches(self.db, threads.remove_older))]
        self._timed_jobs: list[TimedJobs] = []
        self._tasks: list[Task] = []
        self._server_tasks: list[Task] = [self._follow_other_processes, self._keep_searchable]
        for_routes = (
            settings,
            self.db,
            self.accounts,
            self.assistants,
            self.library,
            self.models,
            self.gate,
            self.sessions,
            self.toolbox,
        )
        self._services: dict[type, object] = {type(service): service for service in for_routes}

    def add(self, feature: Feature) -> None:
        """Takes in a feature. All of them must be added before the runtime starts."""
        self._services |= {type(service): service for service in feature.services}
        self.toolbox.add_builtins(feature.tools)
        self.sessions.kinds += feature.run_kinds
        self._chats.before_turn += feature.before_turn
        self._chats.after_turn += feature.after_turn
        self.cleanups += feature.cleanups
        self._timed_jobs += feature.jobs
        self._tasks += feature.tasks
        self._server_tasks += feature.server_tasks

    def service(self, kind: type[Service]) -> Service:
        """Returns the service of a type, from the kernel or from a feature."""
        if kind not in self._services:
            raise LookupError(f"No feature that has been added so far provides {kind.__name__}: see wiring.py.")
        return cast(Service, self._services[kind])

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Runtime"]:
        """Starts what any process needs, also a command that runs beside the server."""
        async with AsyncExitStack() as stack:
            stack.callback(self.db.close)
            await stack.enter_async_context(traces.export_spans(self.settings))
            await self.db.migrate()
            await stack.enter_async_context(self.db.bus.running())
            await self.assistants.load()
            stack.push_async_callback(stop, *_start_tasks(self._tasks))
            stack.push_async_callback(self.search.close)
            for part in (self.models, self.toolbox):
                stack.push_async_callback(part.close)
                await part.start()
            if self.db.is_shared:
                await stack.enter_async_context(hold_lease(self.db, self.sessions.live))
            stack.push_async_callback(self.sessions.suspend)
            yield self

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["Runtime"]:
        """Starts what the server needs, and takes up the runs that were open when it last stopped."""
        durable_jobs = DurableJobs(self.db, self.settings, self.sessions, self._timed_jobs, self.cleanups)
        async with AsyncExitStack() as stack:
            stack.enter_context(hold_instance_lock(self.settings))
            await stack.enter_async_context(self.running())
            await self.db.run(chain.compare_with_mark)
            await stack.enter_async_context(durable_jobs.running())
            token = self.settings.admin_token
            await self.accounts.use_admin_token(token.get_secret_value() if token else None)
            await self.sessions.resume_open_runs()
            await self.warm_up.start()
            tasks = _start_tasks(self._server_tasks)
            try:
                yield self
            finally:
                await asyncio.gather(self.warm_up.stop(), stop(*tasks))

    async def _follow_other_processes(self) -> None:
        """Takes in what other processes change."""
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                await self.toolbox.catch_up()
                if self.db.is_shared:
                    await self.assistants.load()
                    await self.models.load()
                    # This replica may be the only one that can see a gap in the audit log.
                    if await self.db.run(mark_check.find_unrecorded_gap):
                        await self.db.run(chain.compare_with_mark)
            await self.changes.until(changed, POLL_SECONDS)

    async def _keep_searchable(self) -> None:
        """Embeds the tools before anyone waits for that, if there are enough of them to search."""
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                tools = [tool for tool in self.toolbox.tools(None) if tool.for_model]
                if are_many(tools):
                    await self.search.prepare([tool for tool in tools if not tool.is_builtin])
            await self.changes.until(changed)


def _start_tasks(tasks: list[Task]) -> list[asyncio.Task[None]]:
    return [asyncio.create_task(task()) for task in tasks]
