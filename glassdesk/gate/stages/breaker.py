"""Gives a rest to a tool that keeps failing, so that people hear of it at once and do not each wait."""

import math
import time
from dataclasses import dataclass

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict, make_refusal
from glassdesk.gate.request import Next, Request

MAX_FAILURES = 5
REST_SECONDS = 30


@dataclass
class _Streak:
    """A streak counts a tool's failures in a row, under one configuration of its server."""

    server_version: str
    failures: int = 0
    rests_until: float = 0

    def rest_if_due(self) -> None:
        if self.failures >= MAX_FAILURES:
            self.rests_until = time.monotonic() + REST_SECONDS


def is_resting(outcome: Outcome) -> bool:
    return outcome.verdict == Verdict("deny", _("Circuit breaker"))


class Breakers:
    """Each tool has a circuit breaker. An error that the tool itself returns, such as an unknown id, is no failure."""

    def __init__(self) -> None:
        self._streaks: dict[tuple[str, str], _Streak] = {}

    async def refuse_if_failing(self, request: Request, proceed: Next) -> Outcome:
        streak = self._streak_for(request)
        seconds_left = streak.rests_until - time.monotonic()
        if seconds_left > 0 and request.ctx.caller != "admin":
            seconds = math.ceil(seconds_left)
            text = _("This tool keeps failing, so it was not called. Try again in %(n)d seconds.", n=seconds)
            return make_refusal(_("Circuit breaker"), text, "error")

        # After a rest this call is the one trial, so the rest begins again for all others.
        streak.rest_if_due()
        outcome = await proceed(request)
        if outcome.failure is None:
            streak.failures = 0
            streak.rests_until = 0
        elif outcome.failure.is_the_servers_fault:
            streak.failures += 1
            streak.rest_if_due()
        return outcome

    def _streak_for(self, request: Request) -> _Streak:
        """Returns the tool's streak, which begins anew when its server's configuration changes."""
        key = (request.call.server, request.call.tool)
        server_version = request.access.server_versions[request.call.server]
        streak = self._streaks.get(key)
        if streak is None or streak.server_version != server_version:
            streak = _Streak(server_version)
            self._streaks[key] = streak
        return streak
