"""Calls the tool, and says truly what became of the call."""

import asyncio
import random
import time
from dataclasses import replace

from glassdesk.core.bounds import look_through
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import BadReply, CallFailed, NoReply, Result, Tool, label
from glassdesk.gate.request import Check, Request
from glassdesk.gate.running_call import RunningCall, mark_if_write

# Before each retry of a read. Short, since a killed server must still fail its step within 2 seconds.
WAITS = (0.15, 0.45)


async def execute(check: Check, request: Request) -> Outcome:
    tool = request.tool
    masker = await look_through(request.masker.with_secrets_of, request.arguments)
    await mark_if_write(request)
    async with RunningCall(request, masker, check).attending() as attendant:
        began = time.perf_counter()
        try:
            result = await _call(request, attendant)
        except CallFailed as error:
            outcome = replace(
                _failure(tool, error), failure=error, untrusted=tool.untrusted and isinstance(error, BadReply)
            )
        else:
            outcome = Outcome(
                "error" if result.is_error else "ok",
                result.text,
                None,
                result.files,
                result.links,
                changed_nothing=result.changed_nothing,
                untrusted=tool.untrusted or result.untrusted,
            )
        return replace(outcome, duration_ms=round((time.perf_counter() - began) * 1000), exchange=attendant.exchange)


async def _call(request: Request, attendant: RunningCall) -> Result:
    waits = [] if request.is_write else list(WAITS)
    while True:
        try:
            return await request.available.source.call(request.tool, request.outgoing_arguments, attendant)
        except CallFailed as error:
            if not (waits and error.is_worth_retrying) or attendant.has_asked:
                raise
            attendant.note(_("Trying again, as %(cause)s.", cause=error))
        await asyncio.sleep(waits.pop(0) * random.uniform(0.7, 1))


def unknown(cause: str) -> Outcome:
    return Outcome("unknown", cause + " " + _("The change may or may not have been made: check before trying again."))


def _failure(tool: Tool, error: CallFailed) -> Outcome:
    names = {"server": label(tool.server), "cause": error}
    if isinstance(error, BadReply):
        cause = _("%(server)s gave a faulty reply (%(cause)s). The action may have happened all the same.", **names)
        return Outcome("error", cause, tool_ran=True)
    cause = _("%(server)s did not complete the call (%(cause)s).", **names)
    if tool.effect == "write" and isinstance(error, NoReply):
        return unknown(cause)
    return Outcome("error", cause + " " + _("Nothing was changed."))
