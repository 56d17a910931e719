"""Gets the model ready before anyone waits for it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.agent.chat import ChatAgent
from glassdesk.core.concurrency import stop
from glassdesk.core.errors import ModelError
from glassdesk.inference.models import Models
from glassdesk.runtime.assistants import Assistants
from glassdesk.toolbox.toolbox import Toolbox

log = logging.getLogger(__name__)


@dataclass
class WarmUp:
    chat: ChatAgent
    assistants: Assistants
    models: Models
    toolbox: Toolbox
    _task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Prepares the chosen model in the background, and gives up on any that was chosen before."""
        await self.stop()
        self._task = asyncio.create_task(self._prepare())

    async def stop(self) -> None:
        await stop(self._task)

    async def warm(self) -> None:
        """Warms the model up for the default assistant."""
        await self.chat.warm(self.assistants.named(DEFAULT_ASSISTANT))

    async def check_crowding(self) -> str | None:
        """Returns a warning for the admin, if the tools leave the model little room."""
        return await self.chat.check_crowding(self.assistants.named(DEFAULT_ASSISTANT))

    async def _prepare(self) -> None:
        await self.toolbox.settled(seconds=30)
        up = [server for server in self.toolbox.servers.values() if server.status == "up" and not server.builtin]
        count = sum(len(server.tools) for server in up)
        log.info("%d tools from %d MCP servers. Model: %s", count, len(up), self.models.choice)
        embedded = self.models.embedded
        if embedded and embedded.needs_download:
            await embedded.look_up_size()
            log.info(embedded.progress.describe())
            # The first message has the model read its opening, which then costs little to save.
            await embedded.wait_until_warm()
            with suppress(ModelError):
                await self.chat.warm(self.assistants.named(DEFAULT_ASSISTANT), only_chat=True)
            return
        with suppress(ModelError):  # the first message will say what is wrong
            warning = await self.check_crowding()
            if warning:
                log.warning(warning)
            await self.warm()
