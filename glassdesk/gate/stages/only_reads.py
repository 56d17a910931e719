"""Refuses a call from inside another call, unless it is a plain read or the row of a change set."""

from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.core.tools import title
from glassdesk.gate.request import Request


async def check_only_reads(request: Request) -> Request | Outcome:
    if not request.call.nesting:
        return request
    tool = request.tool
    if request.call.row and request.call.row.is_write:
        return request
    if tool.effect == "write" or has_inner_steps(tool.server):
        text = _(
            "%(tool)s may change something, and only reads can be made from inside another call. Nothing was done.",
            tool=title(tool.server, tool.name),
        )
        return make_refusal(_("Only reads"), text)
    if not tool.for_model:
        return make_refusal(_("Only reads"), _("This tool cannot be used from inside another call: call it by itself."))
    return request
