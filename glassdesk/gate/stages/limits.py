"""Holds each user to their calls a minute, and to the daily sum of an argument."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import as_number, values_at
from glassdesk.core.bounds import look_through
from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict, make_refusal
from glassdesk.core.tools import Arguments
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.request import Call, Next, Request
from glassdesk.store.db.database import Database
from glassdesk.store.limits import Used, count, measure_use_before
from glassdesk.store.tables.gate import CountedCallRow
from glassdesk.toolbox.mcp.errors import Refused

# Sums are stored as floats. Rounding to this many places makes 0.1 three times fit a limit of 0.3.
PLACES = 6
_NO_CONTROLS = Controls()


@dataclass(frozen=True)
class Excess:
    """An excess tells of a limit that a call is over."""

    rule: str
    refusal: str  # what the call ends with
    cause: str  # what its card says beforehand


async def enforce_limits(request: Request, proceed: Next) -> Outcome:
    controls = request.access.controls
    if request.call.row and not request.is_write:
        # A row counts as one call, so the reads of its record are held only to the limits of their own tool.
        controls = _NO_CONTROLS
    allowance = Allowance(request.available, controls)
    excess = await allowance.spend(request.db, request.ctx.user.id, request.call)
    if excess:
        return make_refusal(excess.rule, excess.refusal)
    return await proceed(request)


def is_rate_limited(outcome: Outcome) -> bool:
    """Tells whether the server or the gate has refused the call for coming too soon after others."""
    if isinstance(outcome.failure, Refused):
        return outcome.failure.status == 429
    return outcome.verdict == Verdict("deny", _("Calls a minute"))


@dataclass(frozen=True)
class Allowance:
    """An allowance holds the limits on one tool."""

    available: AvailableTool
    controls: Controls

    async def spend(self, db: Database, user_id: str, call: Call) -> Excess | None:
        """Returns the limit that the call is over. If there is none, it counts the call, in the same transaction."""
        return await self._check(db, user_id, call, counts=True)

    async def preview(self, db: Database, user_id: str, call: Call) -> Excess | None:
        """Returns the limit that the call would be over, and counts nothing."""
        return await self._check(db, user_id, call, counts=False)

    async def measure_today(self, db: Database, user_id: str) -> float:
        """Returns how much of the tool's daily sum the user has used."""
        daily = self.available.settings.daily_limit
        if daily is None:
            return 0
        tool = self.available.tool
        row = CountedCallRow(step_id="", user_id=user_id, server=tool.server, tool=tool.name, argument=daily.argument)
        return (await db.run(measure_use_before, row, self._amount_of)).amount

    def add_to_today(self, used: float, arguments: Arguments) -> float | Excess:
        """Returns the day's sum with this call in it, or else how the call is over the limit. Nothing is counted."""
        daily = self.available.settings.daily_limit
        if daily is None:
            return used
        amounts = self._amounts_in(arguments)
        if not amounts or None in amounts:
            return _excess_for_bad_amount(daily.argument)
        amount = _sum_of(amounts)
        return self._find_excess(amount, Used(0, 0, used)) or used + amount

    async def _check(self, db: Database, user_id: str, call: Call, *, counts: bool) -> Excess | None:
        settings = self.available.settings
        daily = settings.daily_limit
        if daily is None and settings.calls_per_minute is None and self.controls.calls_per_minute is None:
            return None
        row = CountedCallRow(step_id=call.id, user_id=user_id, server=call.server, tool=call.tool)
        if daily:
            amounts = await look_through(self._amounts_in, call.arguments)
            if not amounts or None in amounts:
                return _excess_for_bad_amount(daily.argument)
            row.argument = daily.argument
            row.amount = _sum_of(amounts)
        if counts:
            return await db.run(count, row, self._amount_of, lambda used: self._find_excess(row.amount, used))
        used = await db.run(measure_use_before, row, self._amount_of)
        return self._find_excess(row.amount, used)

    def _amounts_in(self, arguments: Arguments) -> list[Decimal | None]:
        """Lists the values of the limited argument, with None for each that is not a number of 0 or more."""
        daily = self.available.settings.daily_limit
        assert daily
        return [_as_amount(value) for value in values_at(daily.argument, arguments, self.available.tool.schema)]

    def _amount_of(self, arguments: Arguments) -> float:
        return _sum_of(self._amounts_in(arguments))

    def _find_excess(self, amount: float, used: Used) -> Excess | None:
        settings = self.available.settings
        of_all_tools = (used.calls, self.controls.calls_per_minute)
        of_this_tool = (used.calls_of_tool, settings.calls_per_minute)
        for made, most in (of_all_tools, of_this_tool):
            if most is not None and made >= most:
                return Excess(
                    _("Calls a minute"),
                    _("Nothing was done: the limit is %(n)d calls a minute. Try again shortly.", n=most),
                    _("the limit is %(n)d calls a minute", n=most),
                )
        daily = settings.daily_limit
        if daily and round(used.amount + amount, PLACES) > daily.max:
            left = max(daily.max - used.amount, 0)
            names = {"name": daily.argument, "most": _format_amount(daily.max), "left": _format_amount(left)}
            return Excess(
                _("Daily limit"),
                _("Nothing was done: your daily limit for %(name)s is %(most)s, and %(left)s is left today.", **names),
                _("the daily limit for %(name)s is %(most)s, and %(left)s is left today", **names),
            )
        return None


def _excess_for_bad_amount(name: str) -> Excess:
    return Excess(
        _("Daily limit"),
        _("Nothing was done: %(name)s has a daily limit, so it must be a number of 0 or more.", name=name),
        _("%(name)s has a daily limit, so it must be a number of 0 or more", name=name),
    )


def _as_amount(value: Any) -> Decimal | None:
    number = as_number(value)
    if number is not None and number >= 0:
        return number
    return None


def _sum_of(amounts: list[Decimal | None]) -> float:
    return float(sum(filter(None, amounts), Decimal()))


def _format_amount(number: float) -> str:
    return f"{number:,.{PLACES}f}".rstrip("0").rstrip(".")
