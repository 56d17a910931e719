"""Asks a person although the policy allows the call: after untrusted words, before a write is made again, and before
a tool's words become a memory."""

import asyncio
from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.core.tools import title
from glassdesk.gate.origins import has_untyped_words, is_by_model, is_in_own_words
from glassdesk.gate.repeats import repeat_of
from glassdesk.gate.request import Request
from glassdesk.store import records, sources
from glassdesk.store.sources import Read


async def escalation(request: Request) -> Request:
    if request.verdict.policy == "mock" or not (request.is_write or request.tool.outside):
        return request
    # Each by the name of the rule under which it makes the call ask.
    warnings: dict[str, str] = {}
    untrusted = await untrusted_reads(request)
    if untrusted and (warning := await _after_untrusted(request, untrusted[0])):
        warnings[_("After an untrusted source")] = warning
    if request.tool.memorises and await _may_be_a_tools_words(request):
        warnings[_("A memory from a result")] = _(
            "This has words that you never typed, which may come from a tool. It would reach all your later chats."
        )
    repeat = await repeat_of(request.call, request.tool, request.db, request.is_simulated)
    if repeat and repeat.needs_asking:
        warnings[_("Repeats an earlier write")] = repeat.warning
    if warnings and request.verdict.policy == "allow":
        request = replace(request, verdict=Verdict("ask", next(iter(warnings))))
    shown = list(warnings.values())
    if repeat and not repeat.needs_asking:
        shown.append(repeat.warning)
    return replace(request, warnings=shown)


async def untrusted_reads(request: Request) -> list[Read]:
    """Lists the thread's untrusted sources. An admin's mark also counts for what was read before it was set."""
    reads = await request.db.run(sources.reads, request.ctx.thread_id)
    return [read for read in reads if read.untrusted or request.access.settings_of(read.server, read.tool).untrusted]


async def _after_untrusted(request: Request, source: Read) -> str | None:
    read = _("This chat has read from an untrusted source (%(step)s).", step=title(source.server, source.tool))
    if request.is_write:
        return read + " " + _("What it read may have misled the assistant.")
    if request.call.parent_id:  # what its workflow was given has been looked at, and the rest is its author's doing
        return None
    thread = await request.db.run(records.of_thread, request.ctx.user.id, request.ctx.thread_id)
    if is_by_model(request.call, thread) and await asyncio.to_thread(
        has_untyped_words, request.arguments, request.tool.schema, thread
    ):
        return read + " " + _("This call would send words that you never typed to an outside service.")
    return None


async def _may_be_a_tools_words(request: Request) -> bool:
    """Any result counts, since a model can reword or translate what it has read."""
    call = request.call
    thread = await request.db.run(records.of_thread, request.ctx.user.id, request.ctx.thread_id)
    has_results = any(step.result and step.server != call.server for record in thread for step in record.sources)
    if not (has_results and is_by_model(call, thread)):
        return False
    return not await asyncio.to_thread(is_in_own_words, request.arguments["text"], thread)
