"""Wires the layers together, and starts and stops them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.agent.chat import ChatAgent
from glassdesk.agent.desk_tools import DeskTools
from glassdesk.agent.library import Library
from glassdesk.agent.tool_selector import are_many
from glassdesk.agent.workflows.tools import WorkflowTools
from glassdesk.core.assets import ASSETS
from glassdesk.core.concurrency import stop
from glassdesk.core.errors import ModelError, StorageError
from glassdesk.core.settings import Settings
from glassdesk.core.users import User
from glassdesk.features.memories import queries as memories_queries
from glassdesk.features.memories.service import Memories
from glassdesk.features.memories.tools import MemoryTools
from glassdesk.features.policy.service import Governance
from glassdesk.features.routines.launcher import Starter
from glassdesk.features.routines.service import Routines
from glassdesk.features.schedules.dispatcher import Firings
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.tools import ScheduleTools
from glassdesk.features.uploads.summaries import Digests
from glassdesk.features.users.oidc import SingleSignOn
from glassdesk.features.users.service import People
from glassdesk.gate.gate import Gate
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.embeddings import Embeddings, for_english
from glassdesk.inference.models import Models
from glassdesk.runtime.accounts import Accounts
from glassdesk.runtime.assistants import Assistants
from glassdesk.runtime.cluster.durable_jobs import Durable
from glassdesk.runtime.cluster.lease import leasing
from glassdesk.runtime.cluster.remote_feed import Relay
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import servers
from glassdesk.store.audit import chain, verifying
from glassdesk.store.audit.setup_log import State
from glassdesk.store.db.database import Database
from glassdesk.store.db.instance_lock import alone
from glassdesk.telemetry import traces
from glassdesk.toolbox.business.business import Business
from glassdesk.toolbox.config import bundled, secrets
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.toolbox import Toolbox

log = logging.getLogger(__name__)

LOOK_SECONDS = 5


def _mask_server_config(config: State) -> State:
    return secrets.masked(ServerConfig.model_validate(config)).model_dump()


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.is_draining = False
        self.db = Database(settings, _mask_server_config)
        # Fires when a server's or the model's health changes, or anything else that open pages show.
        self.changes = self.db.bus.signal("changes")
        self.accounts = Accounts(self.db)
        self.single_sign_on = SingleSignOn(settings, self.db.vault, self.accounts)
        self.models = Models(self.db, settings, self.changes)
        self.toolbox = Toolbox(self.db, settings, self.changes)
        self.gate = Gate(self.db, [self.toolbox], self.changes)
        self.governance = Governance(self.db, self.gate.catalogue, self.toolbox, self.changes)
        self.embeddings = Embeddings(settings.embedding_model, settings)
        self.search = ToolSearch(self.db, self.embeddings, for_english(settings))
        self.memories = Memories(self.db, self.embeddings)
        memory = MemoryTools(self.memories, self.gate)
        self.toolbox.build_in(memory.builtins() + DeskTools(self.db, self.gate, self.search, self.models).builtins())
        self.business = Business(self.db, settings)
        self.toolbox.build_in(
            self.business.builtins + Digests(self.business.documents, self.db, self.models).builtins()
        )
        self.library = Library.of([ASSETS / "agents", settings.own_agents])
        self.assistants = Assistants(self.db, self.library.assistants, self.changes)
        self._chat = ChatAgent(self.db, self.gate, self.toolbox, self.models, self.search, settings.recent_messages)
        self.sessions = Sessions(settings, self.db, self.gate, self.toolbox, memory, self.assistants, self._chat)
        self._relay = Relay(self.db.bus, self.sessions.live)
        self.people = People(self.db, self.accounts, self.sessions, self.business.mail, self.changes)
        self.starter = Starter(self.db, self.gate, self.toolbox, self.library, self.sessions)
        self.routines = Routines(self.db, self.gate, self.toolbox, self.changes)
        self.schedules = Schedules(self.db, self.gate, self.starter)
        self.firings = Firings(self.db, settings, self.starter, self.business.mail, self.changes)
        self.toolbox.build_in(WorkflowTools(self.library.workflows, self.db, self.gate, self.models).builtins())
        self.toolbox.build_in(ScheduleTools(self.schedules).builtins())
        self._preparing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Runtime"]:
        """For any process, also a command beside a running server."""
        async with AsyncExitStack() as stack:
            stack.callback(self.db.close)
            await stack.enter_async_context(traces.exporting(self.settings))
            await self.db.migrate()
            await stack.enter_async_context(self.db.bus.running())
            await self.assistants.load()
            pinning = asyncio.create_task(self.governance.keep_pinned())
            stack.push_async_callback(stop, pinning)
            stack.push_async_callback(self.search.close)
            for part in (self.models, self.toolbox):
                stack.push_async_callback(part.close)
                await part.start()
            if self.db.is_shared:
                await stack.enter_async_context(leasing(self.db, self.sessions.live))
            stack.push_async_callback(self.sessions.suspend)
            yield self

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["Runtime"]:
        """For the server alone, which also takes up the runs that its last life left open."""
        durable = Durable(self.db, self.settings, self.sessions, self.firings)
        async with AsyncExitStack() as stack:
            stack.enter_context(alone(self.settings))
            await stack.enter_async_context(self.running())
            await self.db.run(chain.compare_with_mark)
            await stack.enter_async_context(durable.running())
            token = self.settings.admin_token
            await self.accounts.use_admin_token(token.get_secret_value() if token else None)
            await self.sessions.resume_open_runs()
            self._preparing = asyncio.create_task(self._prepare())
            following = asyncio.create_task(self._keep_up())
            indexing = asyncio.create_task(self._keep_searchable())
            try:
                yield self
            finally:
                await stop(self._preparing, following, indexing)

    async def choose_model(self, choice: ModelChoice) -> None:
        await self.models.choose(choice)
        await stop(self._preparing)
        self._preparing = asyncio.create_task(self._prepare())

    async def warm(self) -> None:
        await self._chat.warm(self.assistants.named(DEFAULT_ASSISTANT))

    async def crowding(self) -> str | None:
        return await self._chat.crowding(self.assistants.named(DEFAULT_ASSISTANT))

    async def reset_sample_data(self, admin: User) -> None:
        if self.settings.demo:  # it is another file, so no transaction spans both. As with a call, the entry is first
            await self.db.run(chain.record, "sample_data.reset", "company")
        await bundled.reset_sample_data(self.settings)
        for name in bundled.NAMES:
            await self.db.run(servers.revise, name)  # which outdates what was cached
        log.info("Sample data reset", extra={"user": admin.name})

    async def _keep_up(self) -> None:
        """With what other processes change."""
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                await self.toolbox.catch_up()
                if self.db.is_shared:
                    await self.assistants.load()
                    await self.models.load()
                    if await self.db.run(verifying.unrecorded_gap):  # which this replica alone may be able to see
                        await self.db.run(chain.compare_with_mark)
            await self.changes.until(changed, LOOK_SECONDS)

    async def _keep_searchable(self) -> None:
        """Loads the embedding model and embeds the tools before anyone waits for it, if there is enough to search."""
        with suppress(StorageError):
            if await self.db.run(memories_queries.any_exist):
                self.embeddings.load()
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                if are_many(tools := [tool for tool in self.toolbox.tools(None) if tool.for_model]):
                    await self.search.prepare([tool for tool in tools if not tool.is_builtin])
            await self.changes.until(changed)

    async def _prepare(self) -> None:
        await self.toolbox.settled(seconds=30)
        up = [server for server in self.toolbox.servers.values() if server.status == "up" and not server.builtin]
        count = sum(len(server.tools) for server in up)
        log.info("%d tools from %d MCP servers. Model: %s", count, len(up), self.models.choice)
        if (embedded := self.models.embedded) and embedded.needs_download:
            await embedded.look_up_size()
            log.info(embedded.progress.describe())
        else:
            with suppress(ModelError):  # the first message will say what is wrong
                if warning := await self.crowding():
                    log.warning(warning)
                await self.warm()
