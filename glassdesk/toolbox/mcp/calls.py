"""Makes one call on one connection."""

import asyncio
from contextlib import suppress

from mcp import McpError, types

from glassdesk.core import long_json
from glassdesk.core.bounds import is_small, look_through
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, NoReply, Result, Tool, Withdrawn
from glassdesk.core.validation import OutOfTime, time_limit
from glassdesk.toolbox import results
from glassdesk.toolbox.config.secrets import MASK
from glassdesk.toolbox.mcp import app_replies, apps, instructions, synthetic_tools
from glassdesk.toolbox.mcp.callbacks import as_question
from glassdesk.toolbox.mcp.connection import Json
from glassdesk.toolbox.mcp.scrubbing import has_mask
from glassdesk.toolbox.mcp.user_connection import UserConnection

# These errors say that a call broke off, not that it was refused: a crash, by JSON-RPC's code or the Python SDK's,
# and a proxy's time-out, by the TypeScript SDK's or the Python SDK's.
_BROKE_OFF = (types.INTERNAL_ERROR, 0, -32001, 408)
# One error can send a person to this many pages.
MAX_URL_ELICITATIONS = 5
# Checking a reply against its schema may hold up the event loop for this long.
QUICK_SECONDS = 0.01


async def call(
    user_connection: UserConnection, tool: Tool, arguments: Arguments, context: CallContext, seconds: float
) -> Result:
    """Returns the call's result. The server's error becomes a result too, unless it leaves a write in doubt."""
    identity = user_connection.identity
    if tool.effect == "write" and identity.secrets and await look_through(has_mask, arguments):
        raise Withdrawn(_("%(mask)s stands for one of its own secrets, which this would overwrite", mask=MASK))
    try:
        try:
            return await _send(user_connection, tool, arguments, context, seconds)
        except McpError as error:
            if error.error.code != types.URL_ELICITATION_REQUIRED:
                raise
            await _elicit_urls(error.error, context, identity.scrub)
        await context.sending_again()
        return await _send(user_connection, tool, arguments, context, seconds)
    except McpError as error:
        result = results.of_text(error.error.message or str(error.error.code), identity.scrub, is_error=True)
        if tool.effect == "write" and error.error.code in _BROKE_OFF:
            raise NoReply(result.text) from error
        return result


async def _send(
    user_connection: UserConnection, tool: Tool, arguments: Arguments, context: CallContext, seconds: float
) -> Result:
    """Sends the request that the tool stands for. For any but a synthetic tool, that is `tools/call`."""
    scrub = user_connection.identity.scrub
    connection = user_connection.ensure_connected()

    async def keep_for_app(result: Result, reply: Json) -> Result:
        if not app_replies.is_read_by_app(tool, context.ctx.caller):
            return result
        return await asyncio.to_thread(app_replies.add_reply, result, reply, context.ctx.caller, scrub)

    match tool.name:
        case name if name.startswith(apps.PREFIX):
            return results.of_text(tool.definition, scrub)
        case synthetic_tools.CONNECT:
            listing = await user_connection.fetch_listing()
            names = ", ".join(listed.name for listed in listing.tools)
            return results.of_text(_("Connected. These tools can now be used: %(names)s", names=names), scrub)
        case instructions.NAME:
            return results.of_text(tool.description, scrub)
        case synthetic_tools.LIST_RESOURCES:
            listing = await user_connection.fetch_listing()
            resources = [resource.model_dump(exclude_defaults=True) for resource in listing.resources]
            return results.of_text(long_json.dumps(resources), scrub)
        case synthetic_tools.READ_RESOURCE:
            reply = await connection.request("resources/read", arguments, seconds, context)
            return await keep_for_app(await asyncio.to_thread(results.of_resource, reply, scrub), reply)
        case synthetic_tools.GET_PROMPT:
            reply = await connection.request("prompts/get", arguments, seconds, context)
            return await asyncio.to_thread(results.of_prompt, reply, scrub)
    params = {"name": tool.name, "arguments": arguments}
    reply = await connection.request("tools/call", params, seconds, context, tool.schema)
    return await keep_for_app(await _as_result(reply, tool, scrub), reply)


async def _as_result(reply: Json, tool: Tool, scrub: results.Scrub) -> Result:
    if is_small(reply):  # converting it takes less time than waking a thread
        with suppress(OutOfTime), time_limit(QUICK_SECONDS):
            return results.of_tool(reply, tool.output_schema, scrub)
    return await asyncio.to_thread(results.of_tool, reply, tool.output_schema, scrub)


async def _elicit_urls(error: types.ErrorData, context: CallContext, scrub: results.Scrub) -> None:
    """Sends the person to each page that the error lists, and raises `Withdrawn` unless they accept them all.

    By this error a server says that it has not run the call, and will once the person has been to its pages.
    """
    elicitations = error.data.get("elicitations") if isinstance(error.data, dict) else None
    if not isinstance(elicitations, list) or not elicitations:
        raise Withdrawn(scrub(error.message))
    questions = [as_question(params) for params in elicitations[:MAX_URL_ELICITATIONS]]
    for question in questions:
        if question is None:
            raise Withdrawn(scrub(error.message))
        answer = await context.ask(question)
        if answer.action != "accept":
            raise Withdrawn(scrub(error.message))
