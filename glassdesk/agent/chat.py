"""The chat agent: LangChain's loop, with one middleware that hands both of its moves to the run's `Turn`."""

from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass
from typing import Any, cast

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage

from glassdesk.agent.assistants import Assistant
from glassdesk.agent.history import history
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.pictures import pictures_in
from glassdesk.agent.prompt_builder import PromptBuilder
from glassdesk.agent.summary import Past, folded
from glassdesk.agent.tool_selector import ToolSelector
from glassdesk.agent.turn import Turn
from glassdesk.agent.window import crowded, tokens_in
from glassdesk.core.context import RunContext
from glassdesk.gate.gate import Gate
from glassdesk.inference.constrained.reply import warm
from glassdesk.inference.embedded.model import EmbeddedModel
from glassdesk.inference.failures import explained
from glassdesk.inference.models import Models
from glassdesk.inference.providers import Model
from glassdesk.store import records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord, Use
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.toolbox import Toolbox


async def _in_place(
    _in_a_thread: object, context: Context, work: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    return context.run(work, *args, **kwargs)


# LangChain hands every hook to LangSmith, which goes to another thread and back twice, even with its tracing off.
langsmith.set_runtime_overrides(aio_to_thread=_in_place)


class ThroughTheGate(AgentMiddleware[AgentState[Any], Turn]):
    """Neither hook calls its handler. The stock one for tools would bypass the gate, and the one for the
    model repairs arguments that were cut off."""

    async def awrap_model_call(self, request: ModelRequest[Turn], handler: object) -> AIMessage:
        return await request.runtime.context.ask_model(request.messages)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: object) -> ToolMessage:
        return await cast(Turn, request.runtime.context).call_tool(request.tool_call["id"])


@dataclass
class ChatAgent:
    db: Database
    gate: Gate
    toolbox: Toolbox
    models: Models
    search: ToolSearch
    recent_messages: int
    _loop: Any = None

    async def __call__(self, assistant: Assistant, ctx: RunContext) -> None:
        with ctx.clock.paused():
            model = await self.models.ready_named(assistant.model)
        thread, earlier = await self.db.run(records.recent, ctx.user.id, ctx.thread_id)
        asker, past = ModelClient(ctx, self.db, self.models, model), Past.of(thread)
        briefing = self._briefing(assistant, model, thread, earlier)
        if past.records[1:]:
            used = tokens_in(await briefing.prompt_for(ctx, [], model.window))
            past = await folded(past, self.recent_messages, used, asker)
        briefing.summary = past.summary
        turn = Turn(ctx, briefing, asker, self.db, self.gate, len(thread[-1].tool_steps))
        # Built once. It wants a model, but each turn brings its own.
        self._loop = self._loop or create_agent(model.chat, middleware=[ThroughTheGate()], context_schema=Turn)
        pictures = await pictures_in(past.records, model, ctx, self.db)
        await self._loop.ainvoke({"messages": history(past.records, model.window, pictures)}, context=turn)

    async def crowding(self, assistant: Assistant) -> str | None:
        """A warning for the admin, if the tools leave the model little room."""
        model = self.models.embedded or await self.models.ready()
        window = model.window
        used = tokens_in(await self._briefing(assistant, model).prompt_for(None, [], window))
        return crowded(used, window) if used > window / 2 else None

    async def warm(self, assistant: Assistant) -> None:
        """Builds the model, and has the embedded one read the instructions, before anyone waits for it."""
        model = await self.models.ready()
        if embedded := self.models.embedded:
            prompt = await self._briefing(assistant, model).prompt_for(None, [], model.window)
            with explained(model.choice):
                await warm(model.chat, prompt, model.learns_from_examples)
            embedded.note_warm()

    def _briefing(
        self,
        assistant: Assistant,
        model: Model | EmbeddedModel,
        thread: Sequence[RunRecord] = (),
        earlier: Sequence[Use] = (),
    ) -> PromptBuilder:
        recalled = [step.result or "" for record in thread[-1:] for step in record.steps if step.kind == "memory"]
        uses = [*earlier, *(use for record in thread for use in record.uses)]
        offering = ToolSelector(
            self.search, thread, uses, needs_cues=not isinstance(model, Model) or bool(model.constrain)
        )
        return PromptBuilder(assistant.instructions, self.gate, self.toolbox, offering, "".join(recalled))
