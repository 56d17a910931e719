"""Keeps a preview from doing what the gate would ask about: sending a misled model's words to an outside service.

A preview reads before anyone has approved. Once a chat has read from an untrusted source, it may therefore send an
outside service only what the user has typed, or what that server has seen or said already.
"""

import asyncio
import json

from glassdesk.core.arguments import as_words, find_leaves
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.changes.readers.aim import Pairing
from glassdesk.features.changes.records import MayRead
from glassdesk.features.changes.row_templates import REFERENCE
from glassdesk.gate.origins import is_by_model, typed_in
from glassdesk.gate.request import Request
from glassdesk.gate.stages.escalation import list_untrusted_reads
from glassdesk.store import records
from glassdesk.store.records import RunRecord
from glassdesk.text.value_finder import WORD, ValueFinder


def describe_unread() -> str:
    return _("The record was not read beforehand, as that would send words that you never typed to an outside service.")


async def guard_early_reads(request: Request, pairing: Pairing, written: Arguments) -> MayRead | None:
    """Returns the check for a preview's reads, or None if they need none. `written` is what the caller wrote."""
    if pairing.read is None or not pairing.read.tool.outside or not await list_untrusted_reads(request):
        return None
    thread = await request.db.run(records.load_thread, request.ctx.user.id, request.ctx.thread_id)
    if not is_by_model(request.call, thread):
        return None
    new_words = await asyncio.to_thread(_find_new_words, written, pairing.write, thread)

    async def may_read(arguments: Arguments) -> bool:
        return new_words.isdisjoint(_words_in(arguments))

    return may_read


def _find_new_words(written: Arguments, tool: Tool, thread: list[RunRecord]) -> set[str]:
    texts = [tool.definition, json.dumps(tool.schema, ensure_ascii=False)]
    for record in thread:
        for step in record.steps:
            if step.server == tool.server and step.duration_ms is not None:
                texts += [json.dumps(step.arguments, ensure_ascii=False), step.result or ""]
    known = ValueFinder("\n".join(texts)).vocabulary | typed_in(thread).vocabulary
    return _words_in(written) - known


def _words_in(arguments: Arguments) -> set[str]:
    """Returns the words of the values. A table's cells go by reference, so they are not the caller's words."""
    texts = (REFERENCE.sub(" ", as_words(value)) for value in find_leaves(arguments))
    return {found[0] for text in texts for found in WORD.finditer(text)}
