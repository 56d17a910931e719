"""Converts arguments that miss the tool's schema only in form, and refuses those that still do not fit it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from glassdesk.core.bounds import is_small
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.validation import OutOfTime, problems_of, time_limit
from glassdesk.gate.conversion import converted
from glassdesk.gate.redaction import argument_columns
from glassdesk.gate.request import Request
from glassdesk.store import steps

# A check may hold up the event loop for this long. One that needs more begins again in another thread.
QUICK_SECONDS = 0.01
LONGEST_SECONDS = 30

# Puts the real values in the place of masked ones.
AsSent = Callable[[Arguments], Arguments]


async def validation(request: Request) -> Request | Outcome:
    call = request.call
    if isinstance(call.arguments, str):
        return _not_valid(_("they are not one complete JSON object"))
    arguments, problems = await fit(call.arguments, [request.tool], request.put_secrets_back)
    if problems:
        return _not_valid(problems)
    if arguments is not call.arguments:
        await request.publish(steps.restate, call.id, await argument_columns(arguments, request.db))
        request = replace(request, call=replace(call, arguments=arguments))
    return request


async def fit(arguments: Arguments, versions: Sequence[Tool], as_sent: AsSent) -> tuple[Arguments, str]:
    """Returns the arguments with any conversions, and their problems if they fit no version of the tool."""
    if is_small(arguments):
        with suppress(OutOfTime), time_limit(QUICK_SECONDS):
            return _fit_any(arguments, versions, as_sent)
    with suppress(OutOfTime), time_limit(LONGEST_SECONDS):
        return await asyncio.to_thread(_fit_any, arguments, versions, as_sent)
    return arguments, _("checking them takes more than %(n)d seconds, so send less at a time", n=LONGEST_SECONDS)


def out_of_bounds(excess: str) -> Outcome:
    return refusal(_("Not valid"), excess + " " + _("Nothing was changed."), "error")


def _problems_with(arguments: Arguments, tool: Tool) -> str:
    return problems_of(arguments, tool.schema) or (tool.objection(arguments) if tool.objection else "")


def _fit_any(arguments: Arguments, versions: Sequence[Tool], as_sent: AsSent) -> tuple[Arguments, str]:
    if not versions or any(not _problems_with(as_sent(arguments), tool) for tool in versions):
        return arguments, ""
    problems = []
    for tool in versions:
        mended = converted(arguments, tool.schema)
        problems.append(_problems_with(as_sent(mended), tool))
        if not problems[-1]:
            return mended, ""
    if as_sent(arguments) == arguments:
        return arguments, problems[0]
    # A problem quotes its value, so it is told of the placeholders, and never of the secrets that they stand for.
    without_secrets = _problems_with(converted(arguments, versions[0].schema), versions[0])
    return arguments, without_secrets or _("a masked value does not fit where it stands")


def _not_valid(problems: str) -> Outcome:
    text = _("Nothing was done, as the arguments are not valid: %(problems)s", problems=problems)
    return refusal(_("Not valid"), text, "error")
