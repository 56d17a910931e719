"""Gets one reply from a model. It tries again while that may help, and then falls back on another model."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage

from glassdesk.agent.reply import StreamedReply
from glassdesk.agent.reply_writer import ReplyWriter
from glassdesk.agent.request_log import log_request
from glassdesk.agent.window import fit_to_window, tokens_in_prompt
from glassdesk.core.context import RunContext
from glassdesk.core.errors import ModelError, ModelRefused
from glassdesk.core.i18n import _
from glassdesk.inference.failures import explain_failures
from glassdesk.inference.models import Models
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.providers import Model
from glassdesk.inference.reasoning import Replayer
from glassdesk.inference.refusals import watch_for_refusal
from glassdesk.inference.retries import retry_delay_for
from glassdesk.store import budgets
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify

log = logging.getLogger(__name__)

# A provider that asks for a longer wait is given up on. The limit is lower if there is another model to ask.
LONGEST_WAIT_SECONDS = 60
LONGEST_WAIT_WITH_FALLBACK_SECONDS = 10
# The user is told of a wait that is longer than this.
SILENT_WAIT_SECONDS = 5

Attempt = Callable[[], Awaitable[StreamedReply]]


@dataclass
class ModelClient:
    """A client serves one run, which stays with the fallback model once it has needed it."""

    ctx: RunContext
    db: Database
    models: Models
    model: Model
    _replayer: Replayer = field(init=False)
    _has_shown_text: bool = False

    def __post_init__(self) -> None:
        self._replayer = Replayer(self.model.choice.identity)

    async def ask(self, prompt: Prompt, messages: list[AnyMessage]) -> StreamedReply:
        """Returns the model's reply, which the chat shows as it streams."""

        def attempt() -> Awaitable[StreamedReply]:
            fitting = fit_to_window(messages, self.model.window, tokens_in_prompt(prompt))
            return self._stream_to_chat(prompt, self._replayer.restore(fitting))

        return await self._try_with_fallback(attempt)

    async def ask_for_json(self, messages: list[AnyMessage], schema: dict[str, Any]) -> str:
        """Returns an answer that the chat does not show. A model without tool calling is held to the schema."""

        def attempt() -> Awaitable[StreamedReply]:
            options = self.model.constrain(schema) if self.model.constrain else {}
            return self._stream_unseen(messages, options)

        reply = await self._try_with_fallback(attempt)
        return reply.text.strip()

    async def ask_for_text(self, messages: list[AnyMessage]) -> str:
        """Returns a whole text that the chat does not show."""
        reply = await self._try_with_fallback(lambda: self._stream_unseen(messages, {}))
        return _require_whole_text(reply)

    async def ask_unseen(self, messages: list[AnyMessage]) -> str:
        """Asks once, with no retry or fallback, for text that the chat does not show."""
        await self._check_budget()
        with explain_failures(self.model.choice):
            reply = await self._stream_unseen(messages, {})
        return _require_whole_text(reply)

    async def _try_with_fallback(self, attempt: Attempt) -> StreamedReply:
        await self._check_budget()
        try:
            return await self._try_with_retries(attempt)
        except ModelRefused:
            raise
        except ModelError as error:
            if self._has_shown_text or not self._can_fall_back:
                raise
            fallback = await self.models.ready_fallback()
            if not fallback:
                raise
            log.warning("Falling back on %s: %s", fallback.choice, error)
        names = {"model": self.model.choice.name, "other": fallback.choice.name}
        await notify(self.db, self.ctx, _("%(model)s did not answer, so %(other)s was asked instead.", **names))
        self.model = fallback
        self._replayer = Replayer(fallback.choice.identity)
        await self._check_budget()
        return await self._try_with_retries(attempt)

    async def _check_budget(self) -> None:
        await self.db.run(budgets.check_budget, self.ctx.user.id)
        if self.model.lacks_price:
            await self.db.run(budgets.check_unpriced_use, str(self.model.choice), self.ctx.user.id)

    async def _stream_unseen(self, messages: list[AnyMessage], options: dict[str, Any]) -> StreamedReply:
        with self.ctx.clock.paused():
            async with log_request(self.db, self.ctx, self.model.choice, messages) as reply:
                async for chunk in watch_for_refusal(self.model.chat.astream(messages, **options)):
                    reply.add(chunk)
                reply.finish()
        return reply

    @property
    def _can_fall_back(self) -> bool:
        return self.models.fallback not in (None, self.model.choice)

    async def _try_with_retries(self, attempt: Attempt) -> StreamedReply:
        self._has_shown_text = False
        retries = 0
        longest = LONGEST_WAIT_WITH_FALLBACK_SECONDS if self._can_fall_back else LONGEST_WAIT_SECONDS
        with explain_failures(self.model.choice):
            while True:
                try:
                    return await attempt()
                except Exception as error:
                    if self._has_shown_text:  # a second answer would follow half of the first
                        raise
                    if self._replayer.learn_from(error):
                        continue
                    wait = retry_delay_for(error, retries)
                    if wait is None or wait > longest:
                        raise
                if wait > SILENT_WAIT_SECONDS:
                    await notify(self.db, self.ctx, _("The model is busy: trying again in %(n)d seconds.", n=wait))
                await asyncio.sleep(wait)
                retries += 1

    async def _stream_to_chat(self, prompt: Prompt, messages: list[AnyMessage]) -> StreamedReply:
        choice = self.model.choice
        tools = [function["name"] for function in prompt.functions]
        async with log_request(
            self.db, self.ctx, choice, self.model.messages_to_send(prompt, messages), tools
        ) as reply:
            writer = ReplyWriter(self.db, self.ctx, choice, reply)
            is_whole = False
            try:
                async for chunk in self.model.stream(prompt, messages):
                    await writer.add(chunk)
                    if choice.provider == "local" and self.models.embedded:
                        self.models.embedded.note_warm()
                is_whole = True
            finally:
                await writer.finish(is_whole)
                self._has_shown_text = writer.has_shown_text
        return reply


def _require_whole_text(reply: StreamedReply) -> str:
    if reply.cut_off or reply.calls or not reply.text.strip():
        raise ModelError(_("The model's answer was empty, or cut off."))
    return reply.text.strip()
