"""Finds the tool, unless the user does not get it, it has changed, or its server is switched off or down."""

from collections.abc import Callable
from dataclasses import replace

from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.context import RunContext
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict, make_refusal
from glassdesk.core.tools import proper_name
from glassdesk.gate.origins import is_by_model
from glassdesk.gate.request import Request
from glassdesk.store import records
from glassdesk.store.access import AccessSnapshot

# A restriction narrows what one run may do. It is given what admins have set, and returns what holds for this run.
AccessRestriction = Callable[[RunContext, AccessSnapshot], AccessSnapshot]


async def look_up_tool(restrict: AccessRestriction, request: Request) -> Request | Outcome:
    call = request.call
    user = request.ctx.user
    # An admin may try a tool of any server, also of one that is meant for others.
    access = await request.catalogue.access_of(user, call.server, holds_back=request.ctx.caller != "admin")
    access = restrict(request.ctx, access)
    available = request.catalogue.find(access, user, call.tool)
    if access.leaves_out(call.server, call.tool):
        return make_refusal(
            _("Left out"), _("You have left this tool out, so nothing was done. Take it back under Tools.")
        )
    if await _is_beyond_assistant(request):
        return make_refusal(
            _("Not this assistant's"), _("This assistant does not have that tool, so nothing was done.")
        )
    if available is None:
        return _refuse_missing_tool(request, access)
    if available.is_withheld:
        text = _("This tool has changed, so nothing was done. It is withheld until an admin accepts the change.")
        return make_refusal(_("Withheld"), text)
    return replace(request, found=(available, access))


def is_server_down(outcome: Outcome) -> bool:
    return outcome.verdict == Verdict("deny", _("Server down"))


async def _is_beyond_assistant(request: Request) -> bool:
    """Tells whether an assistant calls a tool that it does not have. Its list binds no person and no workflow."""
    call = request.call
    if request.ctx.may_call(call.server, call.tool):
        return False
    if call.nesting:  # it is bound as the call that makes it is
        call = call.nesting.outer
    if call.parent_id:
        return False
    record = await request.db.run(records.load_run, request.ctx.user.id, request.ctx.run_id)
    return is_by_model(call, [record])


def _refuse_missing_tool(request: Request, access: AccessSnapshot) -> Outcome:
    call = request.call
    server = proper_name(call.server)
    if access.switches.get(call.server) is False:
        text = _("%(server)s is switched off, so nothing was done. An admin can switch it on.", server=server)
        return make_refusal(_("Switched off"), text)
    can_be_down = call.server in access.switches and call.server != WORKFLOWS
    if can_be_down and not request.catalogue.available_tools(access, request.ctx.user):
        text = _("%(server)s is down, so nothing was done. Try again later.", server=server)
        return make_refusal(_("Server down"), text, "error")
    text = _("There is no tool named %(tool)s, so nothing was done.", tool=call.tool)
    return make_refusal(_("No such tool"), text, "error")
