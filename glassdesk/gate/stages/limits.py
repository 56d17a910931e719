"""Holds each user to their calls a minute, and to the daily sum of an argument."""

from dataclasses import dataclass
from decimal import Decimal

from glassdesk.core.arguments import as_number, values_at
from glassdesk.core.bounds import look_through
from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.core.tools import Arguments
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.request import Call, Next, Request
from glassdesk.store.db.database import Database
from glassdesk.store.limits import Used, count, used_before
from glassdesk.store.tables.gate import CountedCallRow

# Sums are stored as floats. Rounding to this many places makes 0.1 three times fit a limit of 0.3.
PLACES = 6


@dataclass(frozen=True)
class Excess:
    """A limit that a call is over."""

    rule: str
    refusal: str  # what the call ends with
    cause: str  # what its card says beforehand


async def limits(request: Request, proceed: Next) -> Outcome:
    allowance = Allowance(request.available, request.access.controls)
    if excess := await allowance.check(request.db, request.ctx.user.id, request.call, counts=True):
        return refusal(excess.rule, excess.refusal)
    return await proceed(request)


@dataclass(frozen=True)
class Allowance:
    """The limits on one tool."""

    offer: AvailableTool
    controls: Controls

    async def check(self, db: Database, user_id: str, call: Call, *, counts: bool) -> Excess | None:
        """Finds the limit that the call is over. If there is none, the call is counted only if it `counts`."""
        settings = self.offer.settings
        daily = settings.daily_limit
        if daily is None and settings.calls_per_minute is None and self.controls.calls_per_minute is None:
            return None
        row = CountedCallRow(step_id=call.id, user_id=user_id, server=call.server, tool=call.tool)
        if daily:
            amounts = await look_through(self._amounts_in, call.arguments)
            if not amounts or None in amounts:
                return _not_a_number(daily.argument)
            row.argument, row.amount = daily.argument, _sum_of(amounts)
        if counts:
            return await db.run(count, row, self._amount_of, lambda used: self._excess(row.amount, used))
        return self._excess(row.amount, await db.run(used_before, row, self._amount_of))

    def _amounts_in(self, arguments: Arguments) -> list[Decimal | None]:
        """Gives None for each value that is not a number of 0 or more."""
        assert self.offer.settings.daily_limit
        values = values_at(self.offer.settings.daily_limit.argument, arguments, self.offer.tool.schema)
        return [number if number is not None and number >= 0 else None for number in map(as_number, values)]

    def _amount_of(self, arguments: Arguments) -> float:
        return _sum_of(self._amounts_in(arguments))

    def _excess(self, amount: float, used: Used) -> Excess | None:
        settings = self.offer.settings
        for made, most in (
            (used.calls, self.controls.calls_per_minute),
            (used.calls_of_tool, settings.calls_per_minute),
        ):
            if most is not None and made >= most:
                return Excess(
                    _("Calls a minute"),
                    _("Nothing was done: the limit is %(n)d calls a minute. Try again shortly.", n=most),
                    _("the limit is %(n)d calls a minute", n=most),
                )
        daily = settings.daily_limit
        if daily and round(used.amount + amount, PLACES) > daily.max:
            names = {"name": daily.argument, "most": _plain(daily.max), "left": _plain(max(daily.max - used.amount, 0))}
            return Excess(
                _("Daily limit"),
                _("Nothing was done: your daily limit for %(name)s is %(most)s, and %(left)s is left today.", **names),
                _("the daily limit for %(name)s is %(most)s, and %(left)s is left today", **names),
            )
        return None


def _not_a_number(name: str) -> Excess:
    return Excess(
        _("Daily limit"),
        _("Nothing was done: %(name)s has a daily limit, so it must be a number of 0 or more.", name=name),
        _("%(name)s has a daily limit, so it must be a number of 0 or more", name=name),
    )


def _sum_of(amounts: list[Decimal | None]) -> float:
    return float(sum(filter(None, amounts), Decimal()))


def _plain(number: float) -> str:
    return f"{number:,.{PLACES}f}".rstrip("0").rstrip(".")
