"""Holds each user to their calls a minute, and to the daily sum of an argument."""

from decimal import Decimal

from glassdesk.core.arguments import as_number, values_at
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.gate.request import Next, Request
from glassdesk.store.gate_tables import CountedCallRow
from glassdesk.store.limits import Used, count

# Sums are stored as floats. Rounding to this many places makes 0.1 three times fit a limit of 0.3.
PLACES = 6


async def limits(request: Request, proceed: Next) -> Outcome:
    call, settings = request.call, request.offer.settings
    if (settings.daily_limit, settings.calls_per_minute, request.standing.controls.calls_per_minute) == (None,) * 3:
        return await proceed(request)
    row = CountedCallRow(step_id=call.id, user_id=request.ctx.user.id, server=call.server, tool=call.tool)
    if daily := settings.daily_limit:
        amounts = list(map(as_number, values_at(daily.argument, request.arguments, request.offer.tool.schema)))
        if not amounts or not all(amount is not None and amount >= 0 for amount in amounts):
            text = _(
                "Nothing was done: %(name)s has a daily limit, so it must be a number of 0 or more.",
                name=daily.argument,
            )
            return refusal(_("Daily limit"), text)
        row.argument, row.amount = daily.argument, float(sum(filter(None, amounts), Decimal()))
    return await request.db.run(count, row, lambda used: _objection(request, row.amount, used)) or await proceed(
        request
    )


def _objection(request: Request, amount: float, used: Used) -> Outcome | None:
    settings = request.offer.settings
    for made, most in (
        (used.calls, request.standing.controls.calls_per_minute),
        (used.calls_of_tool, settings.calls_per_minute),
    ):
        if most is not None and made >= most:
            text = _("Nothing was done: the limit is %(n)d calls a minute. Try again shortly.", n=most)
            return refusal(_("Calls a minute"), text)
    if (daily := settings.daily_limit) and round(used.amount + amount, PLACES) > daily.max:
        names = {"name": daily.argument, "most": _plain(daily.max), "left": _plain(max(daily.max - used.amount, 0))}
        text = _("Nothing was done: your daily limit for %(name)s is %(most)s, and %(left)s is left today.", **names)
        return refusal(_("Daily limit"), text)
    return None


def _plain(number: float) -> str:
    return f"{number:,.{PLACES}f}".rstrip("0").rstrip(".")
