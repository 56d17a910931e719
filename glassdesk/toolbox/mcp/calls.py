"""Makes one call on one connection."""

import asyncio

from mcp import McpError, types

from glassdesk.core import long_json
from glassdesk.core.bounds import look_through
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, NoReply, Result, Tool, Withdrawn
from glassdesk.toolbox import results
from glassdesk.toolbox.config.secrets import MASK
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.toolbox.mcp.callbacks import as_question
from glassdesk.toolbox.mcp.scrubbing import holds_mask
from glassdesk.toolbox.mcp.user_connection import UserConnection

# These errors say that a call broke off, not that it was refused: a crash, by JSON-RPC's code or the Python SDK's,
# and a proxy's time-out, by the TypeScript SDK's or the Python SDK's.
_BROKE_OFF = (types.INTERNAL_ERROR, 0, -32001, 408)


async def call(
    seat: UserConnection, tool: Tool, arguments: Arguments, requester: CallContext, seconds: float
) -> Result:
    if tool.effect == "write" and seat.identity.secrets and await look_through(holds_mask, arguments):
        raise Withdrawn(_("%(mask)s stands for one of its own secrets, which this would overwrite", mask=MASK))
    try:
        try:
            return await _call(seat, tool, arguments, requester, seconds)
        except McpError as error:
            if error.error.code != types.URL_ELICITATION_REQUIRED:
                raise
            await _send_to_pages(error.error, requester, seat)
        await requester.sending_again()
        return await _call(seat, tool, arguments, requester, seconds)
    except McpError as error:
        result = results.of_text(error.error.message or str(error.error.code), seat.identity.scrub, is_error=True)
        if tool.effect == "write" and error.error.code in _BROKE_OFF:
            raise NoReply(result.text) from error
        return result


async def _call(
    seat: UserConnection, tool: Tool, arguments: Arguments, requester: CallContext, seconds: float
) -> Result:
    scrub, request = seat.identity.scrub, seat.connected().request
    match tool.name:
        case synthetic_tools.CONNECT:
            names = ", ".join(tool.name for tool in (await seat.list()).tools)
            return results.of_text(_("Connected. These tools can now be used: %(names)s", names=names), scrub)
        case synthetic_tools.LIST_RESOURCES:
            listed = [resource.model_dump(exclude_defaults=True) for resource in (await seat.list()).resources]
            return results.of_text(long_json.dumps(listed), scrub)
        case synthetic_tools.READ_RESOURCE:
            reply = await request("resources/read", arguments, seconds, requester)
            return await asyncio.to_thread(results.of_resource, reply, scrub)
        case synthetic_tools.GET_PROMPT:
            reply = await request("prompts/get", arguments, seconds, requester)
            return await asyncio.to_thread(results.of_prompt, reply, scrub)
    reply = await request("tools/call", {"name": tool.name, "arguments": arguments}, seconds, requester)
    return await asyncio.to_thread(results.of_tool, reply, tool.output_schema, scrub)


async def _send_to_pages(error: types.ErrorData, requester: CallContext, seat: UserConnection) -> None:
    """By this error a server says that it has not run the call, and will once the person has been to its pages."""
    pages = error.data.get("elicitations") if isinstance(error.data, dict) else None
    questions = [as_question(page) for page in pages[:5]] if isinstance(pages, list) else []
    for question in questions or [None]:
        if question is None or (await requester.ask(question)).action != "accept":
            raise Withdrawn(seat.identity.scrub(error.message))
