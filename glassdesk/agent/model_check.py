"""Checks a model as a chat would use it: it must call a tool, take the result, and answer."""

import asyncio

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from glassdesk.agent.markup import advice_for
from glassdesk.agent.reply import StreamedReply
from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.tools import short_id
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.failures import explain_failures
from glassdesk.inference.models import Models
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.providers import Model
from glassdesk.inference.reasoning import REPLAY, Replayer

CHECK_SECONDS = 120
TOOL = "desk__get_status"

_FUNCTION = {
    "name": TOOL,
    "description": "Get the current status of the service.",
    "parameters": {"type": "object", "properties": {"detailed": {"type": "boolean"}}, "required": []},
}
_PROMPT = Prompt("Use your tools to answer. Be brief.", [_FUNCTION], reads={TOOL})
_REQUEST = f"Call {TOOL}, and tell me the status in one word."


async def check_model(models: Models, choice: ModelChoice) -> None:
    """Raises a `ModelError` that says what is wrong, unless a chat with this model would work."""
    model = await models.ready_for_check(choice)
    with explain_failures(choice):
        async with asyncio.timeout(CHECK_SECONDS):
            if choice.provider == "local":
                # A grammar makes its calls, and a whole turn would take minutes on a small machine.
                async for _chunk in model.chat.astream("Reply with the one word: ready"):
                    pass
            else:
                await _play_turn(model)


async def _play_turn(model: Model) -> None:
    name = model.choice.name
    messages: list[AnyMessage] = [HumanMessage(_REQUEST)]
    reply = await _ask(model, messages)
    arguments = next((call.arguments for call in reply.calls if call.name == TOOL), None)
    if not isinstance(arguments, dict):
        advice = _(
            "%(model)s answered, but did not call the test tool: choose a model with tool calling, "
            "or say under Admin, Model that it has none.",
            model=name,
        )
        raise ModelError(advice_for(reply.text) or advice)

    call_id = short_id(reply.id)
    call = {"id": call_id, "name": TOOL, "args": arguments}
    replay = {REPLAY: reply.reasoning.replay(model.choice.identity)}
    messages.append(AIMessage(reply.text, tool_calls=[call], additional_kwargs=replay))
    messages.append(ToolMessage('{"status": "ready"}', tool_call_id=call_id))
    answer = await _ask(model, messages)
    if not answer.text.strip():
        raise ModelError(_("%(model)s called the test tool, but gave no answer to its result.", model=name))


async def _ask(model: Model, messages: list[AnyMessage]) -> StreamedReply:
    replayer = Replayer(model.choice.identity)
    while True:
        reply = StreamedReply()
        try:
            async for chunk in model.stream(_PROMPT, replayer.restore(messages)):
                reply.add(chunk)
        except Exception as error:
            if not replayer.learn_from(error):
                raise
        else:
            reply.finish()
            return reply
