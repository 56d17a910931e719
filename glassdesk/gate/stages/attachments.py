"""Refuses a call that names a file which does not exist, before anyone is asked to approve it."""

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.gate.request import Request
from glassdesk.store import files


async def check_attachments(request: Request) -> Request | Outcome:
    argument = request.tool.attaches
    if not argument:
        return request
    try:
        for name in request.arguments.get(argument, []):
            await request.db.run(files.find_id, request.ctx.user.id, request.ctx.thread_id, name)
    except NotFound as error:
        return make_refusal(_("Not valid"), _("Nothing was changed.") + f" {error}", "error")
    return request
