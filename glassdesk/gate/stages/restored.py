"""Asks before each write of a run that a backup has brought back, since the run may have made it already."""

from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.gate.request import Request
from glassdesk.store import restoring


async def restored(request: Request) -> Request:
    """Stands last among the checks, so that neither a rule nor a standing approval lets such a write pass."""
    is_real_write = request.is_write and not request.is_simulated
    if is_real_write and await request.db.run(restoring.is_restored, request.ctx.run_id):
        request = replace(request, warnings=[restoring.warning(), *request.warnings])
        if request.verdict.policy == "allow":
            request = replace(request, verdict=Verdict("ask", _("Restored from a backup")))
    return request
