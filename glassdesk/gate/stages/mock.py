"""Answers in the tool's place: where an admin has mocked it, and for every write in a rehearsal."""

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict
from glassdesk.gate.request import Next, Request


async def mock(request: Request, proceed: Next) -> Outcome:
    if not request.is_simulated:
        return await proceed(request)
    stand_in = _("This call was only simulated: the tool did not run, and nothing changed.")
    verdict = request.verdict if request.verdict.policy == "mock" else Verdict("mock", _("Rehearsal"))
    return Outcome("mocked", request.available.settings.fixture or stand_in, verdict=verdict)
