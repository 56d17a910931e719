"""Gives a rest to a tool that keeps failing, so that people hear of it at once and do not each wait."""

import math
import time
from dataclasses import dataclass

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.gate.request import Next, Request

FAILURES, REST_SECONDS = 5, 30


@dataclass
class _Streak:
    edition: str
    failures: int = 0
    rests_until: float = 0


class Breakers:
    """An error that the tool itself returns, such as an unknown id, is an answer and no failure."""

    def __init__(self) -> None:
        self._streaks: dict[tuple[str, str], _Streak] = {}

    async def __call__(self, request: Request, proceed: Next) -> Outcome:
        key, edition = (request.call.server, request.call.tool), request.access.editions[request.call.server]
        if (streak := self._streaks.get(key)) is None or streak.edition != edition:
            streak = self._streaks[key] = _Streak(edition)
        if (left := streak.rests_until - time.monotonic()) > 0 and request.ctx.caller != "admin":
            text = _("This tool keeps failing, so it was not called. Try again in %(n)d seconds.", n=math.ceil(left))
            return refusal(_("Circuit breaker"), text, "error")

        self._rest_if_due(streak)  # after a rest, this call is the one trial
        outcome = await proceed(request)
        if outcome.failure is None:
            streak.failures = streak.rests_until = 0
        elif outcome.failure.is_the_servers_fault:
            streak.failures += 1
            self._rest_if_due(streak)
        return outcome

    @staticmethod
    def _rest_if_due(streak: _Streak) -> None:
        if streak.failures >= FAILURES:
            streak.rests_until = time.monotonic() + REST_SECONDS
