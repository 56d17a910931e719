"""Holds each user to their room for the files that tools return, such as tables, reports and long results.

A read that does not fit is refused, and can be repeated. What a write returns cannot be had again, so it is always
stored, and it is the next write that is refused, before it is sent.
"""

from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.gate.request import Next, Request
from glassdesk.store import files


async def check_room_for_write(request: Request) -> Request | Outcome:
    """Refuses a write, before it is sent, if its user is already over their room."""
    if not request.is_write or request.tool.is_private:
        return request
    if await request.db.run(files.room_for_results, request.ctx.user.id) < 0:
        return make_refusal(_("Stored results"), _no_room_message() + " " + _("Nothing was changed."))
    return request


async def enforce_room_for_result(request: Request, proceed: Next) -> Outcome:
    """Turns a read into an error if its files do not fit."""
    outcome = await proceed(request)
    size = sum(len(file.content) for file in outcome.files)
    if request.is_write or request.call.row or size == 0:
        return outcome
    if size <= await request.db.run(files.room_for_results, request.ctx.user.id):
        return outcome
    return replace(outcome, status="error", result=_no_room_message(), files=(), links=(), untrusted=False)


def _no_room_message() -> str:
    return _("Your chats can keep 2 GB of results and files, and there is no room for more: delete some chats.")
