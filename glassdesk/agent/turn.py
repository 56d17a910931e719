"""One run of the chat agent: what happens at each model call and each tool call of LangChain's loop."""

import json
from dataclasses import dataclass, field, replace

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from glassdesk.agent.aliases import alias, guess
from glassdesk.agent.history import result_message
from glassdesk.agent.markup import advice_on
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.prompt_builder import PromptBuilder
from glassdesk.agent.reply import RawCall
from glassdesk.agent.schemas import original_names
from glassdesk.core.context import RunContext
from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.tools import short_id
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.reasoning import REPLAY
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify
from glassdesk.store.steps import too_many_calls


@dataclass
class Turn:
    ctx: RunContext
    briefing: PromptBuilder
    asker: ModelClient
    db: Database
    gate: Gate
    calls_made: int
    _calls: dict[str | None, Call] = field(default_factory=dict)

    async def ask_model(self, messages: list[AnyMessage]) -> AIMessage:
        prompt = await self.briefing.prompt_for(self.ctx, messages, self.asker.model.window)
        reply = await self.asker.ask(prompt, messages)
        if not reply.calls and (advice := advice_on(reply.text)):
            await notify(self.db, self.ctx, advice)
        if not reply.calls and reply.cut_off:
            raise ModelError(_("The answer was cut off at the model's length limit: ask it to go on, or for less."))
        if not reply.calls and not reply.text.strip():
            raise ModelError(_("The model gave an empty answer: send your message again."))

        self.calls_made += len(reply.calls)
        if self.calls_made > self.ctx.max_tool_calls:
            raise too_many_calls(self.ctx)
        offered = [(tool.server, tool.name) for tool in self.briefing.offered]
        calls = [replace(self._call_for(raw, reply.id), offered=offered) for raw in reply.calls]
        self._calls |= {short_id(call.id): call for call in calls}
        replay = {REPLAY: reply.reasoning.replay(self.asker.model.choice.identity)}
        return AIMessage(reply.text, tool_calls=[_tool_call(call) for call in calls], additional_kwargs=replay)

    async def call_tool(self, tool_call_id: str | None) -> ToolMessage:
        call = self._calls.pop(tool_call_id)
        step = await self.gate.call(call, self.ctx)
        self.briefing.offering.note(step)
        edited = step.approved_by and step.arguments != call.arguments
        note = f"(Approved with these arguments: {json.dumps(step.arguments, ensure_ascii=False)})\n" if edited else ""
        return result_message(step, self.asker.model.window, note)

    def _call_for(self, raw: RawCall, message_id: str) -> Call:
        arguments = raw.arguments
        if (tool := self.briefing.tools.get(raw.name)) is None:
            return Call(*guess(raw.name), arguments, message_id)
        if isinstance(arguments, dict):
            arguments = original_names(arguments, tool.schema)
        return Call(tool.server, tool.name, arguments, message_id)


def _tool_call(call: Call) -> dict[str, object]:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {"id": short_id(call.id), "name": alias(call.server, call.tool), "args": arguments}
