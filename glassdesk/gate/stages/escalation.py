"""Asks a person although the policy allows the call, in three cases.

They are a call after untrusted words were read, a memory that may be a tool's words, and a write that is made again.
"""

import asyncio
from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.gate.origins import has_untyped_words, is_by_model, is_in_own_words
from glassdesk.gate.repeats import find_repeat
from glassdesk.gate.request import Request
from glassdesk.gate.source_warnings import name_source, warn_of_sources
from glassdesk.store import records, sources
from glassdesk.store.sources import Read


async def ask_if_risky(request: Request) -> Request:
    can_do_harm = request.is_write or request.tool.outside
    if request.verdict.policy == "mock" or not can_do_harm:
        return request

    # This has each warning by the name of its rule. The first of these rules is given as the reason for asking.
    reasons_to_ask: dict[str, str] = {}
    untrusted_warning = await _warn_of_untrusted_source(request)
    if untrusted_warning:
        reasons_to_ask[_("After an untrusted source")] = untrusted_warning
    if request.tool.memorises and await _may_be_a_tools_words(request):
        reasons_to_ask[_("A memory from a result")] = _(
            "This has words that you never typed, which may come from a tool. It would reach all your later chats."
        )
    repeat = await find_repeat(request.call, request.tool, request.db, request.is_simulated)
    if repeat and repeat.needs_asking:
        reasons_to_ask[_("Repeats an earlier write")] = repeat.warning

    if reasons_to_ask and request.verdict.policy == "allow":
        first_rule = next(iter(reasons_to_ask))
        request = replace(request, verdict=Verdict("ask", first_rule))
    warnings = list(reasons_to_ask.values())
    nesting = request.call.nesting
    if untrusted_warning and nesting and nesting.offer:
        warnings.append(nesting.offer)
        nesting.is_offered = True
    if repeat and not repeat.needs_asking:  # it is shown if a person is asked for another reason
        warnings.append(repeat.warning)
    return replace(request, warnings=warnings, source_warning=untrusted_warning if request.is_write else None)


async def list_untrusted_reads(request: Request) -> list[Read]:
    """Lists the thread's untrusted sources. An admin's mark also counts for what was read before it was set."""
    reads = await request.db.run(sources.list_reads, request.ctx.thread_id)
    return [read for read in reads if read.untrusted or request.access.settings_of(read.server, read.tool).untrusted]


async def _warn_of_untrusted_source(request: Request) -> str | None:
    """Returns a warning if an untrusted source may have misled a write, or may make a read send words outside."""
    untrusted = await list_untrusted_reads(request)
    if not untrusted:
        return None
    if request.is_write:
        return await warn_of_sources(request, untrusted)
    call = request.call
    arguments = request.arguments
    if call.nesting:
        arguments = call.nesting.new_words
        call = call.nesting.outer
    elif call.parent_id:
        # The arguments of its workflow have passed this check, and the workflow's author has written the rest.
        return None
    if not arguments:
        return None
    thread = await request.db.run(records.load_thread, request.ctx.user.id, request.ctx.thread_id)
    if not is_by_model(call, thread):
        return None
    if await asyncio.to_thread(has_untyped_words, arguments, request.tool.schema, thread):
        would_send = _("This call would send words that you never typed to an outside service.")
        return f"{name_source(untrusted[0])} {would_send}"
    return None


async def _may_be_a_tools_words(request: Request) -> bool:
    """Tells whether the text to be remembered may come from a result, and not from the user.

    Any result of another server counts, since a model can reword or translate what it has read.
    """
    call = request.call
    thread = await request.db.run(records.load_thread, request.ctx.user.id, request.ctx.thread_id)
    has_results = any(step.result and step.server != call.server for record in thread for step in record.sources)
    if not has_results or not is_by_model(call, thread):
        return False
    return not await asyncio.to_thread(is_in_own_words, request.arguments["text"], thread)
