"""Refuses arguments that do not fit the tool's schema."""

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.validation import problems_of
from glassdesk.gate.request import Next, Request


async def validation(request: Request, proceed: Next) -> Outcome:
    if isinstance(arguments := request.call.arguments, str):
        problems = _("they are not one complete JSON object")
    else:
        problems = problems_with(arguments, request.offer.tool)
    if problems:
        text = _("Nothing was done, as the arguments are not valid: %(problems)s", problems=problems)
        return refusal(_("Not valid"), text, "error")
    return await proceed(request)


def problems_with(arguments: Arguments, tool: Tool) -> str:
    return problems_of(arguments, tool.schema) or (tool.objection(arguments) if tool.objection else "")
