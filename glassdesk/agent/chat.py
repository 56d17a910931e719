"""Runs the chat agent: LangChain's loop, with a middleware that hands model and tool calls to the run's `Turn`."""

from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass, field, replace
from typing import Any, cast

import langsmith
from cachetools import LRUCache
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from glassdesk.agent.assistants import Assistant
from glassdesk.agent.budget import CallBudget
from glassdesk.agent.history import build_history
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.pictures import load_pictures
from glassdesk.agent.prompt_builder import PromptBuilder
from glassdesk.agent.recalled import load_recalled, recalled_in
from glassdesk.agent.standing_offer import StandingOffer
from glassdesk.agent.summary import Past, summarise_history
from glassdesk.agent.table_questions.flow import TableQuestions
from glassdesk.agent.tool_selector import ToolSelector
from glassdesk.agent.turn import Turn
from glassdesk.agent.window import describe_crowding, tokens_in_prompt
from glassdesk.core.context import RunContext
from glassdesk.gate.gate import Gate
from glassdesk.inference.constrained.reply import list_openings
from glassdesk.inference.embedded.model import EmbeddedModel
from glassdesk.inference.models import Models
from glassdesk.inference.prompt import CONTINUES
from glassdesk.inference.providers import Model
from glassdesk.store import projects, records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord, Use
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.toolbox import Toolbox

# The offer of tools is kept for this many chats. A provider's cache lasts only minutes, so none is stored.
REMEMBERED_OFFERS = 5000


async def _run_in_place(
    _run_in_thread: object, context: Context, work: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    return context.run(work, *args, **kwargs)


# LangChain hands every hook to LangSmith, which goes to another thread and back twice, even with its tracing off.
langsmith.set_runtime_overrides(aio_to_thread=_run_in_place)


class ThroughTheGate(AgentMiddleware[AgentState[Any], Turn]):
    """This middleware replaces LangChain's handlers, so neither hook calls the one that it is given.

    The handler for tools would bypass the gate, and the one for the model repairs arguments that were cut off.
    """

    async def awrap_model_call(self, request: ModelRequest[Turn], handler: object) -> AIMessage:
        turn = request.runtime.context
        return await turn.ask_model([*turn.history, *request.messages])

    async def awrap_tool_call(self, request: ToolCallRequest, handler: object) -> ToolMessage:
        return await cast(Turn, request.runtime.context).call_tool(request.tool_call["id"])


@dataclass
class ChatAgent:
    """The chat agent answers a run's message, calling tools until the model gives an answer."""

    db: Database
    gate: Gate
    toolbox: Toolbox
    models: Models
    search: ToolSearch
    recent_messages: int
    _loop: Any = None
    _offers: LRUCache[str, StandingOffer] = field(default_factory=lambda: LRUCache(REMEMBERED_OFFERS))

    async def __call__(self, assistant: Assistant, record: RunRecord, ctx: RunContext) -> None:
        client = await ModelClient.for_run(ctx, self.db, self.models)
        model = client.model
        thread, earlier_uses = await self._load_recent(record, ctx)
        past = Past.of(thread)
        prompt_builder = self._prompt_builder_for(assistant, model, thread, earlier_uses)
        prompt_builder.project_instructions = await self.db.run(projects.read_instructions, ctx.thread_id)
        continues = len(past.records) > 1 and len(past.records[-2].tool_steps) >= ctx.max_tool_calls
        continues = continues and not ctx.regenerates
        if len(past.records) > 1 or thread[-1].tool_steps:
            used = tokens_in_prompt(await prompt_builder.build(ctx, [], model.window))
            past = replace(past, uses_tables=prompt_builder.uses_tables)
            past = await summarise_history(past, self.recent_messages, used, client, keeps_last=continues)
        prompt_builder.summary = past.summary

        budget = CallBudget(ctx.max_tool_calls, used=len(thread[-1].tool_steps))
        table_questions = TableQuestions(ctx, self.gate, client, thread)
        turn = Turn(ctx, prompt_builder, client, self.db, self.gate, budget, table_questions)
        if not self._loop:
            # One loop serves all runs. LangChain demands a model for it, but each turn brings its own.
            self._loop = create_agent(model.chat, middleware=[ThroughTheGate()], context_schema=Turn)
        pictures = await load_pictures(past.records, model, ctx, self.db)
        recalled = {} if model.constrain else await load_recalled(past.records, self.db)
        messages = build_history(past.records, model.window, pictures, past.uses_tables, recalled)
        if continues:
            request = next(message for message in reversed(messages) if isinstance(message, HumanMessage))
            request.response_metadata[CONTINUES] = True
        # The graph goes through all its messages at each move, so it is given only those that are new.
        turn.history = messages
        await self._loop.ainvoke({"messages": []}, context=turn)

    async def check_crowding(self, assistant: Assistant) -> str | None:
        """Returns a warning for the admin if the instructions and tools fill more than half of the model's window."""
        model = self.models.embedded or await self.models.ready()
        prompt = await self._prompt_builder_for(assistant, model).build(None, [], model.window)
        used = tokens_in_prompt(prompt)
        if used > model.window / 2:
            return describe_crowding(used, model.window)
        return None

    async def warm(self, assistant: Assistant, only_chat: bool = False) -> None:
        """Builds the model, and has the embedded one read the instructions, before anyone waits for it."""
        model = await self.models.ready()
        embedded = self.models.embedded
        if embedded:
            prompt = await self._prompt_builder_for(assistant, model).build(None, [], model.window)
            for name, opening in list_openings(prompt, model.learns_from_examples).items():
                if name == "chat" or not only_chat:
                    await embedded.prefixes.keep(name, opening)
            embedded.note_warm()

    async def _load_recent(self, record: RunRecord, ctx: RunContext) -> tuple[list[RunRecord], list[Use]]:
        is_all_there_is = record.run.number == 1 and len(ctx.feed.events) == 1
        if is_all_there_is:
            return [record], []
        return await self.db.run(records.load_recent, ctx.user.id, ctx.thread_id)

    def _prompt_builder_for(
        self,
        assistant: Assistant,
        model: Model | EmbeddedModel,
        thread: Sequence[RunRecord] = (),
        earlier_uses: Sequence[Use] = (),
    ) -> PromptBuilder:
        uses = list(earlier_uses)
        for record in thread:
            uses += record.uses
        is_constrained = not isinstance(model, Model) or bool(model.constrain)
        memories = ""
        offer = StandingOffer()
        if thread and is_constrained:
            memories = recalled_in(thread[-1])
        elif thread:
            offer = self._offers.setdefault(thread[-1].run.thread_id, offer)
        selector = ToolSelector(self.search, thread, uses, is_constrained, offer)
        return PromptBuilder(assistant.instructions, self.gate, self.toolbox, selector, memories, is_constrained)
