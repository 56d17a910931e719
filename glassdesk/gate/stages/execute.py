"""Calls the tool, and says truly what became of the call."""

import asyncio
import random
import time
from dataclasses import replace

from glassdesk.core.bounds import look_through
from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.changes import is_proposal
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import BadReply, CallFailed, NoReply, Result, Tool, proper_name
from glassdesk.gate.request import Check, Declined, Request
from glassdesk.gate.running_call import RunningCall, record_sending

# A read waits so many seconds before each retry. A killed server must still fail its step within 2 seconds.
RETRY_WAITS = (0.15, 0.45)


async def call_tool(check: Check, request: Request) -> Outcome:
    """Sends the call. `check` runs the gate's checks again, for a call that is sent again after asking a person."""
    masker = await look_through(request.masker.with_secrets_of, request.arguments)
    if request.call.row:
        request.call.row.masker = masker
    await record_sending(request)
    async with RunningCall(request, masker, check).opened() as running:
        began = time.perf_counter()
        try:
            result = await _call_with_retries(request, running)
        except CallFailed as error:
            outcome = _outcome_of_failure(request.tool, error)
        else:
            outcome = _outcome_of_result(request.tool, result)
        duration_ms = round((time.perf_counter() - began) * 1000)
        untrusted = outcome.untrusted or running.nested_reads.is_untrusted
        return replace(outcome, duration_ms=duration_ms, exchange=running.exchange, untrusted=untrusted)


def unknown_outcome(cause: str) -> Outcome:
    """Returns the outcome of a write that was sent, and of which nobody knows whether it was made."""
    return Outcome("unknown", cause + " " + _("The change may or may not have been made: check before trying again."))


def outcome_of_abandoned(may_have_written: bool, server: str) -> Outcome:
    """Returns the outcome of a call that was open when its work was stopped."""
    if may_have_written:
        return unknown_outcome(_("This was stopped after it had been sent."))
    if has_inner_steps(server) or is_proposal(server):  # a call inside it may have changed something
        return Outcome("cancelled", _("This was stopped."))
    return Outcome("cancelled", _("This was stopped, and nothing was changed."))


async def _call_with_retries(request: Request, running: RunningCall) -> Result:
    """Tries a read again after a passing failure. It never repeats a write, or a call that has asked a person."""
    waits = [] if request.is_write else list(RETRY_WAITS)
    while True:
        try:
            return await request.available.source.call(request.tool, request.outgoing_arguments, running)
        except CallFailed as error:
            can_retry = bool(waits) and error.is_worth_retrying and not running.has_asked
            if not can_retry:
                raise
            running.note(_("Trying again, as %(cause)s.", cause=error))
        await asyncio.sleep(waits.pop(0) * random.uniform(0.7, 1))


def _outcome_of_result(tool: Tool, result: Result) -> Outcome:
    return Outcome(
        status="error" if result.is_error else "ok",
        result=result.text,
        files=result.files,
        links=result.links,
        changed_nothing=result.changed_nothing,
        untrusted=tool.untrusted or result.untrusted,
    )


def _outcome_of_failure(tool: Tool, error: CallFailed) -> Outcome:
    if isinstance(error, Declined):
        return Outcome("denied", str(error))
    names = {"server": proper_name(tool.server), "cause": error}
    if isinstance(error, BadReply):
        cause = _("%(server)s gave a faulty reply (%(cause)s). The action may have happened all the same.", **names)
        return Outcome("error", cause, tool_ran=True, failure=error, untrusted=tool.untrusted)
    cause = _("%(server)s did not complete the call (%(cause)s).", **names)
    if tool.effect == "write" and isinstance(error, NoReply):
        return replace(unknown_outcome(cause), failure=error)
    return Outcome("error", cause + " " + _("Nothing was changed."), failure=error)
