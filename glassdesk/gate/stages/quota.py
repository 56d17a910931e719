"""Holds each user to their room for the files that tools return, such as tables, reports and long results.

A read that does not fit is refused, and can be repeated. What a write returns cannot be had again, so it is always
stored, and it is the next write that is refused, before it is sent.
"""

from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.gate.request import Next, Request
from glassdesk.store import files


async def room_for_write(request: Request) -> Request | Outcome:
    may_return_files = request.is_write and not request.tool.is_private
    if may_return_files and await request.db.run(files.room_for_results, request.ctx.user.id) < 0:
        return refusal(_("Stored results"), _no_room() + " " + _("Nothing was changed."))
    return request


async def room_for_result(request: Request, proceed: Next) -> Outcome:
    outcome = await proceed(request)
    size = sum(len(file.content) for file in outcome.files)
    if request.is_write or not size or size <= await request.db.run(files.room_for_results, request.ctx.user.id):
        return outcome
    return replace(outcome, status="error", result=_no_room(), files=(), links=(), untrusted=False)


def _no_room() -> str:
    return _("Your chats can keep 2 GB of results and files, and there is no room for more: delete some chats.")
