"""Answers `input_required`: the reply by which a server puts questions, and asks for the request again with answers."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.tools import NoReply, NotSent, Withdrawn
from glassdesk.toolbox.mcp.callbacks import as_elicit_result, as_question
from glassdesk.toolbox.mcp.stateless.wire import Json

MAX_ROUNDS = 10
MAX_QUESTIONS = 10  # in one round
# A server that asks nothing only wants the request again, and gets it after this long.
PAUSE_SECONDS = 0.25


async def send_until_complete(
    send: Callable[[Json], Awaitable[Json]], params: Json, context: CallContext | None, scrub: Callable[[str], str]
) -> Json:
    """Returns a request's final result. It is sent again only when the server has asked for that."""
    reply = await send(params)
    for _round in range(MAX_ROUNDS):
        if reply.get("resultType") != "input_required":
            break
        additions = await _gather_input(reply, context, scrub)
        if context:
            await context.sending_again()
        try:
            reply = await send(params | additions)
        except NotSent as error:
            # The server has seen the earlier rounds and may have begun, so nobody may start the call over.
            raise NoReply(error) from error
    if reply.get("resultType", "complete") != "complete":
        raise NoReply(_("it did not finish the call"))
    return reply


async def _gather_input(reply: Json, context: CallContext | None, scrub: Callable[[str], str]) -> Json:
    """Returns what the next request adds: the person's answers, and the server's state exactly as it came."""
    additions: Json = {}
    if reply.get("requestState") is not None:
        additions["requestState"] = reply["requestState"]
    requests = reply.get("inputRequests")
    if requests:
        additions["inputResponses"] = await _ask_all(requests, context, scrub)
    elif additions:
        await asyncio.sleep(PAUSE_SECONDS)
    else:
        raise NoReply(_("its reply was not valid MCP"))
    return additions


async def _ask_all(requests: object, context: CallContext | None, scrub: Callable[[str], str]) -> Json:
    if not isinstance(requests, dict) or len(requests) > MAX_QUESTIONS or context is None:
        raise _cannot_answer()
    questions = {key: _question_in(request, scrub) for key, request in requests.items()}
    answers = {}
    for key, question in questions.items():
        if question is None:
            context.note(_("The server asked a question that cannot be shown."))
            answers[key] = {"action": "cancel"}
        else:
            answers[key] = as_elicit_result(question, await context.ask(question)).model_dump(exclude_none=True)
    return answers


def _question_in(request: object, scrub: Callable[[str], str]) -> Question | None:
    match request:
        case {"method": "elicitation/create", "params": params}:
            return as_question(json.loads(scrub(json.dumps(params, ensure_ascii=False, default=float))))
    raise _cannot_answer()


def _cannot_answer() -> Withdrawn:
    return Withdrawn(_("it asked for something that Glassdesk does not give, such as sampling or roots"))
