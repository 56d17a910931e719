"""Asks before each write of a run that a backup has brought back, since the run may have made it already."""

from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.gate.request import Request, SetUp
from glassdesk.store import restoring


async def ask_if_restored(request: Request) -> Request:
    """Asks before such a write. It is the last check, so that neither a rule nor a standing approval overrules it."""
    is_real_write = request.is_write and not request.is_simulated
    if not is_real_write:
        return request
    if not await _is_restored(request):
        return request
    request = replace(request, warnings=[restoring.describe_restored(), *request.warnings])
    if request.verdict.policy == "allow":
        request = replace(request, verdict=Verdict("ask", _("Restored from a backup")))
    return request


async def _is_restored(request: Request) -> bool:
    """Reads whether the run was restored, unless another row of the same change set has just done so."""
    set_up = request.call.row.set_up if request.call.row else SetUp()
    if set_up.is_restored is None:
        set_up.is_restored = await request.db.run(restoring.is_restored, request.ctx.run_id)
    return set_up.is_restored
