"""Gets one reply from a model: trying again while that may help, and then falling back on another."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage

from glassdesk.agent.reply import StreamedReply
from glassdesk.agent.reply_writer import ReplyWriter
from glassdesk.agent.request_log import logged
from glassdesk.agent.window import fitted, tokens_in
from glassdesk.core.context import RunContext
from glassdesk.core.errors import ModelError, ModelRefused
from glassdesk.core.i18n import _
from glassdesk.inference.failures import explained
from glassdesk.inference.models import Models
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.providers import Model
from glassdesk.inference.reasoning import Replayer
from glassdesk.inference.refusals import unless_refused
from glassdesk.inference.retries import wait_before_retry
from glassdesk.store import budgets
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify

log = logging.getLogger(__name__)

# A provider that asks for a longer wait is given up on: sooner, if there is another to ask.
LONGEST_WAIT_SECONDS, LONGEST_WAIT_WITH_FALLBACK_SECONDS = 60, 10
SILENT_WAIT_SECONDS = 5

Attempt = Callable[[], Awaitable[StreamedReply]]


@dataclass
class ModelClient:
    """Serves one run, which stays with the fallback once it has needed it."""

    ctx: RunContext
    db: Database
    models: Models
    model: Model
    _replayer: Replayer = field(init=False)
    _has_shown_text: bool = False

    def __post_init__(self) -> None:
        self._replayer = Replayer(self.model.choice.identity)

    async def ask(self, prompt: Prompt, messages: list[AnyMessage]) -> StreamedReply:
        def attempt() -> Awaitable[StreamedReply]:
            return self._stream(prompt, self._replayer.applied(fitted(messages, self.model.window, tokens_in(prompt))))

        return await self._persistently(attempt)

    async def ask_for_json(self, messages: list[AnyMessage], schema: dict[str, Any]) -> str:
        """Not shown in the chat. A model without tool calling is held to the schema."""

        def attempt() -> Awaitable[StreamedReply]:
            return self._unseen(messages, self.model.constrain(schema) if self.model.constrain else {})

        return (await self._persistently(attempt)).text.strip()

    async def ask_unseen(self, messages: list[AnyMessage]) -> str:
        """One try, for text that the chat does not show."""
        await self.db.run(budgets.check_budget, self.ctx.user.id)
        with explained(self.model.choice):
            reply = await self._unseen(messages, {})
        if reply.cut_off or reply.calls or not reply.text.strip():
            raise ModelError(_("The model's answer was empty, or cut off."))
        return reply.text.strip()

    async def _persistently(self, attempt: Attempt) -> StreamedReply:
        await self.db.run(budgets.check_budget, self.ctx.user.id)
        try:
            return await self._with_retries(attempt)
        except ModelRefused:
            raise
        except ModelError as error:
            if self._has_shown_text or not self._can_fall_back or not (other := await self.models.ready_fallback()):
                raise
            log.warning("Falling back on %s: %s", other.choice, error)
        names = {"model": self.model.choice.name, "other": other.choice.name}
        await notify(self.db, self.ctx, _("%(model)s did not answer, so %(other)s was asked instead.", **names))
        self.model, self._replayer = other, Replayer(other.choice.identity)
        return await self._with_retries(attempt)

    async def _unseen(self, messages: list[AnyMessage], options: dict[str, Any]) -> StreamedReply:
        with self.ctx.clock.paused():
            async with logged(self.db, self.ctx, self.model.choice, messages) as reply:
                async for chunk in unless_refused(self.model.chat.astream(messages, **options)):
                    reply.add(chunk)
                reply.finish()
        return reply

    @property
    def _can_fall_back(self) -> bool:
        return self.models.fallback not in (None, self.model.choice)

    async def _with_retries(self, attempt: Attempt) -> StreamedReply:
        retries, self._has_shown_text = 0, False
        longest = LONGEST_WAIT_WITH_FALLBACK_SECONDS if self._can_fall_back else LONGEST_WAIT_SECONDS
        with explained(self.model.choice):
            while True:
                try:
                    return await attempt()
                except Exception as error:
                    if self._has_shown_text:  # a second answer would follow half of the first
                        raise
                    if self._replayer.learns_from(error):
                        continue
                    if (wait := wait_before_retry(error, retries)) is None or wait > longest:
                        raise
                if wait > SILENT_WAIT_SECONDS:
                    await notify(self.db, self.ctx, _("The model is busy: trying again in %(n)d seconds.", n=wait))
                await asyncio.sleep(wait)
                retries += 1

    async def _stream(self, prompt: Prompt, messages: list[AnyMessage]) -> StreamedReply:
        choice, tools = self.model.choice, [function["name"] for function in prompt.functions]
        async with logged(self.db, self.ctx, choice, self.model.as_read(prompt, messages), tools) as reply:
            recorder, is_whole = ReplyWriter(self.db, self.ctx, choice, reply), False
            try:
                async for chunk in self.model.stream(prompt, messages):
                    await recorder.add(chunk)
                    if choice.provider == "local" and self.models.embedded:
                        self.models.embedded.note_warm()
                is_whole = True
            finally:
                await recorder.finish(is_whole)
                self._has_shown_text = recorder.has_shown_text
        return reply
