"""Lets only plain reads through from a run that regenerates an answer, and from inside another call.

The rows of a change set are the one exception to the second.
"""

from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.core.tools import Tool, title
from glassdesk.gate.request import Request


async def check_only_reads(request: Request) -> Request | Outcome:
    tool = request.tool
    if request.ctx.regenerates and _may_write(tool):
        text = _(
            "This call was not made, since regenerating an answer changes nothing. "
            "What was done before stands. To have more done, send a new message."
        )
        return make_refusal(_("Only reads"), text)
    if not request.call.nesting:
        return request
    if request.call.row and request.call.row.is_write:
        return request
    if _may_write(tool):
        text = _(
            "%(tool)s may change something, and only reads can be made from inside another call. Nothing was done.",
            tool=title(tool.server, tool.name),
        )
        return make_refusal(_("Only reads"), text)
    if not tool.for_model:
        return make_refusal(_("Only reads"), _("This tool cannot be used from inside another call: call it by itself."))
    return request


def _may_write(tool: Tool) -> bool:
    return tool.effect == "write" or has_inner_steps(tool.server)
