"""Says what happens at each model call and each tool call of LangChain's loop, in one run of the chat agent."""

import json
from dataclasses import dataclass, field, replace

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from glassdesk.agent.aliases import alias_for, guess_tool
from glassdesk.agent.budget import CallBudget
from glassdesk.agent.history import build_result_message
from glassdesk.agent.markup import advice_for
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.prompt_builder import PromptBuilder
from glassdesk.agent.reply import RawCall, StreamedReply
from glassdesk.agent.schemas import restore_argument_names
from glassdesk.agent.table_questions.flow import QUERY, TableQuestions
from glassdesk.core.context import SCHEDULE, RunContext
from glassdesk.core.errors import LimitReached, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import Arguments, short_id, title
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.inference.reasoning import REPLAY
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import notify

# A model is given up on after this many replies in a row whose calls all had invalid arguments.
MAX_INVALID_REPLIES = 4


@dataclass
class Turn:
    ctx: RunContext
    prompt_builder: PromptBuilder
    client: ModelClient
    db: Database
    gate: Gate
    budget: CallBudget
    table_questions: TableQuestions
    history: list[AnyMessage] = field(default_factory=list)  # all that came before the loop began
    _calls: dict[str | None, Call] = field(default_factory=dict)
    _invalid_replies: int = 0
    _latest_steps: list[Step] = field(default_factory=list)  # those of the latest reply

    async def ask_model(self, messages: list[AnyMessage]) -> AIMessage:
        self._check_progress()
        messages = self.budget.add_notes(messages, warns_early=not self.client.model.constrain)
        prompt = await self.prompt_builder.build(self.ctx, messages, self.client.model.window)
        prompt = replace(prompt, may_call=bool(self.budget.left))
        if self.prompt_builder.is_constrained and QUERY in self.prompt_builder.tools:
            reply = await self.table_questions.ask(prompt, messages)
        else:
            reply = await self.client.ask(prompt, messages)
        if not reply.calls:
            await self._check_answer(reply)
        if not self.budget.left:
            await self._report_limit(reply)

        granted = reply.calls[: self.budget.take(len(reply.calls))]
        offered = [(tool.server, tool.name) for tool in self.prompt_builder.offered]
        calls = [replace(self._call_for(raw, reply.id), offered=offered) for raw in granted]
        self._calls |= {short_id(call.id): call for call in calls}
        replay = {REPLAY: reply.reasoning.replay(self.client.model.choice.identity)}
        return AIMessage(reply.text, tool_calls=[_as_tool_call(call) for call in calls], additional_kwargs=replay)

    async def call_tool(self, tool_call_id: str | None) -> ToolMessage:
        call = self._calls.pop(tool_call_id)
        step = await self.gate.call(call, self.ctx)
        self.prompt_builder.selector.note(step)
        self.table_questions.note(step)
        self._latest_steps.append(step)
        note = ""
        if step.approved_by and step.arguments != call.arguments:
            note = f"(Approved with these arguments: {json.dumps(step.arguments, ensure_ascii=False)})\n"
        return build_result_message(step, self.client.model.window, note, self.prompt_builder.uses_tables)

    def _check_progress(self) -> None:
        """Fails if the model goes on sending arguments that no tool takes."""
        steps = self._latest_steps
        self._latest_steps = []
        if not steps or not all(step.status == "error" and step.rule == _("Not valid") for step in steps):
            self._invalid_replies = 0
            return
        self._invalid_replies += 1
        if self._invalid_replies >= MAX_INVALID_REPLIES:
            raise ModelError(
                _(
                    "The model sent invalid arguments for %(tool)s %(n)d times in a row, so it was stopped: "
                    "try again, or ask an admin for another model.",
                    tool=title(steps[-1].server, steps[-1].tool),
                    n=self._invalid_replies,
                )
            )

    async def _check_answer(self, reply: StreamedReply) -> None:
        """Tells the user of markup left in the answer, and fails if the answer is cut off or empty."""
        advice = advice_for(reply.text)
        if advice:
            await notify(self.db, self.ctx, advice)
        if reply.cut_off:
            raise ModelError(_("The answer was cut off at the model's length limit: ask it to go on, or for less."))
        if not reply.text.strip():
            raise ModelError(_("The model gave an empty answer: send your message again."))

    async def _report_limit(self, reply: StreamedReply) -> None:
        """Tells the user that the calls are used up, whatever the model has said. Fails if it only wants more."""
        if reply.calls:
            raise LimitReached(
                _(
                    "This needs more than %(n)d tool calls, so it was stopped. "
                    "The results so far are kept: ask to continue.",
                    n=self.budget.limit,
                )
            )
        notice = _(
            "This message has used all its %(n)d tool calls, so the work may be unfinished. "
            "The results so far are kept: ask to continue.",
            n=self.budget.limit,
        )
        if self.ctx.caller == SCHEDULE:  # Nobody is there to read a notice, and only a failure is mailed.
            raise LimitReached(notice)
        await notify(self.db, self.ctx, notice)

    def _call_for(self, raw: RawCall, message_id: str) -> Call:
        arguments = raw.arguments
        tool = self.prompt_builder.tools.get(raw.name)
        if tool is None:
            return Call(*guess_tool(raw.name), arguments, message_id)
        if isinstance(arguments, dict):
            arguments = restore_argument_names(arguments, tool.schema)
            if tool.is_builtin:
                arguments = self._restore_passed_on(arguments)
        return Call(tool.server, tool.name, arguments, message_id)

    def _restore_passed_on(self, arguments: Arguments) -> Arguments:
        """Restores the names in the arguments that a tool such as `changes.propose` takes for another tool."""
        match arguments:
            case {"tool": str(name), "arguments": dict(inner)} if name in self.prompt_builder.tools:
                return arguments | {"arguments": restore_argument_names(inner, self.prompt_builder.tools[name].schema)}
        return arguments


def _as_tool_call(call: Call) -> dict[str, object]:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {"id": short_id(call.id), "name": alias_for(call.server, call.tool), "args": arguments}
