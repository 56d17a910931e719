"""Keeps an app to the tools that its server offers to apps, and a model from those that are only for apps."""

from glassdesk.core.apps import APP
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.gate.request import Request
from glassdesk.store import records


async def check_visibility(request: Request) -> Request | Outcome:
    tool = request.tool
    # A nested read is the gate's own, of the record that an app's write changes.
    is_by_app = request.ctx.caller == APP and not request.call.nesting
    if is_by_app and not tool.for_apps:
        return make_refusal(_("Not for apps"), _("Its server does not offer this tool to apps, so nothing was done."))
    is_hidden_by_server = not tool.for_model and bool(tool.definition)
    if is_hidden_by_server and await _is_chosen_by_model(request):
        return make_refusal(_("Only for apps"), _("Only its server's app can use this tool, so nothing was done."))
    return request


async def _is_chosen_by_model(request: Request) -> bool:
    call = request.call
    if call.nesting:
        call = call.nesting.outer
    if call.message_id is None:
        return False
    record = await request.db.run(records.load_run, request.ctx.user.id, request.ctx.run_id)
    return call.message_id != record.messages[0].id
