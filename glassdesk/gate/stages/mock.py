"""Answers in the tool's place: where an admin has mocked it, and for every write in a rehearsal."""

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict
from glassdesk.gate.request import Next, Request


async def simulate_if_mocked(request: Request, proceed: Next) -> Outcome:
    if not request.is_simulated:
        return await proceed(request)
    default_result = _("This call was only simulated: the tool did not run, and nothing changed.")
    verdict = request.verdict
    if verdict.policy != "mock":
        verdict = Verdict("mock", _("Rehearsal"))
    return Outcome("mocked", request.available.settings.fixture or default_result, verdict=verdict)
