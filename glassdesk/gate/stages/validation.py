"""Converts arguments that miss the tool's schema only in form, and refuses those that still do not fit it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from glassdesk.core.bounds import is_small
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_problems
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.validation import OutOfTime, problems_of, time_limit
from glassdesk.gate.conversion import convert_arguments
from glassdesk.gate.redaction import argument_columns
from glassdesk.gate.request import Request
from glassdesk.store import steps

# A check may hold up the event loop for this long. One that needs more begins again in another thread.
QUICK_SECONDS = 0.01
LONGEST_SECONDS = 30

# This gives the arguments as they would be sent, with the real values in the place of masked ones.
AsSent = Callable[[Arguments], Arguments]
# This words what is wrong with arguments under a schema, either for a model or for a person.
Describe = Callable[[Arguments, dict[str, Any]], str]


async def validate_arguments(request: Request) -> Request | Outcome:
    call = request.call
    if isinstance(call.arguments, str):
        return _refuse_invalid(_("they are not one complete JSON object"))
    # The problems of a change set's row stand on its card, and those of an admin's trial stand below its form.
    is_for_a_person = bool(call.row) or request.ctx.caller == "admin"
    describe: Describe = explain_problems if is_for_a_person else problems_of
    arguments, problems = await fit_to_schema(call.arguments, [request.tool], request.put_secrets_back, describe)
    if problems:
        return _refuse_invalid(problems)
    if arguments is not call.arguments:
        if not call.row:  # its plan keeps the converted arguments
            await request.publish(steps.restate, call.id, await argument_columns(arguments, request.db))
        request = replace(request, call=replace(call, arguments=arguments))
    return request


async def fit_to_schema(
    arguments: Arguments, versions: Sequence[Tool], as_sent: AsSent, describe: Describe = problems_of
) -> tuple[Arguments, str]:
    """Returns the arguments with any conversions, and their problems if they fit no version of the tool."""
    if is_small(arguments):
        with suppress(OutOfTime), time_limit(QUICK_SECONDS):
            return _fit_to_any_version(arguments, versions, as_sent, describe)
    with suppress(OutOfTime), time_limit(LONGEST_SECONDS):
        return await asyncio.to_thread(_fit_to_any_version, arguments, versions, as_sent, describe)
    return arguments, _("checking them takes more than %(n)d seconds, so send less at a time", n=LONGEST_SECONDS)


def refuse_out_of_bounds(excess: str) -> Outcome:
    return make_refusal(_("Not valid"), excess + " " + _("Nothing was changed."), "error")


def _problems_with(arguments: Arguments, tool: Tool, describe: Describe) -> str:
    problems = describe(arguments, tool.schema)
    if problems:
        return problems
    if tool.objection:
        return tool.objection(arguments)
    return ""


def _fit_to_any_version(
    arguments: Arguments, versions: Sequence[Tool], as_sent: AsSent, describe: Describe
) -> tuple[Arguments, str]:
    if not versions:
        return arguments, ""
    fits_as_it_is = any(not _problems_with(as_sent(arguments), tool, describe) for tool in versions)
    if fits_as_it_is:
        return arguments, ""
    problems_by_version = []
    for tool in versions:
        converted = convert_arguments(arguments, tool.schema)
        problems = _problems_with(as_sent(converted), tool, describe)
        if not problems:
            return converted, ""
        problems_by_version.append(problems)
    has_secrets = as_sent(arguments) != arguments
    if not has_secrets:
        return arguments, problems_by_version[0]
    # A problem quotes its value, so it is worked out from the placeholders, and never from their secrets.
    without_secrets = _problems_with(convert_arguments(arguments, versions[0].schema), versions[0], describe)
    return arguments, without_secrets or _("a masked value does not fit where it stands")


def _refuse_invalid(problems: str) -> Outcome:
    text = _("Nothing was done, as the arguments are not valid: %(problems)s", problems=problems)
    return make_refusal(_("Not valid"), text, "error")
