"""Words the warning on the card of a write that follows untrusted reads.

It says no more than is so, since people learn to ignore a warning that stands on every card.
"""

import asyncio
import re
from collections.abc import Sequence

from glassdesk.core.builtin_servers import has_inner_steps, is_query, is_upload, takes_tables
from glassdesk.core.i18n import _
from glassdesk.core.tools import is_table_name, label, title
from glassdesk.gate.request import Request
from glassdesk.store import sources
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.sources import Queries, Read
from glassdesk.text.sql import names_in


async def warn_of_sources(request: Request, untrusted: Sequence[Read]) -> str:
    """Says why a write waits. Only a stranger is said to have misled, and only a model."""
    strangers = [read for read in untrusted if _is_a_stranger(read, request.access)]
    has_upload = any(is_upload(read.server) for read in untrusted)
    query = next((read for read in untrusted if is_query(read.server, read.tool)), None)
    if query and not strangers:
        queries = await request.db.run(sources.read_queries, request.ctx.user.id, request.ctx.thread_id)
        mentioned = await asyncio.to_thread(_find_mentioned, queries)
        has_upload = has_upload or bool(mentioned & queries.uploaded_tables)
        if _reach_beyond_chat(queries, mentioned):
            strangers.append(query)

    if has_upload and not strangers:
        return _("This chat has read an uploaded file.")
    named = name_source((strangers or untrusted)[0])
    if await request.db.run(sources.has_asked_model, request.ctx.run_id):
        return named + " " + _("What it read may have misled the assistant.")
    return named


def name_source(source: Read) -> str:
    return _("This chat has read from an untrusted source (%(step)s).", step=title(source.server, source.tool))


def name_values_from_sources(names: Sequence[str]) -> str:
    """Names the arguments that were traced to an untrusted source. It follows `warn_of_sources`."""
    if not names:
        return _("No value here was traced to it.")
    return _("Check the values that came from there: %(names)s.", names=", ".join(map(label, names)))


def _is_a_stranger(read: Read, access: AccessSnapshot) -> bool:
    """Tells whether the step is a source of its own: no upload, and not just made from other steps."""
    if is_upload(read.server):
        return False
    if takes_tables(read.server) or has_inner_steps(read.server):
        return bool(access.settings_of(read.server, read.tool).untrusted)
    return True


def _find_mentioned(queries: Queries) -> set[str]:
    return {name for sql in queries.texts for name in names_in(sql).mentioned}


def _reach_beyond_chat(queries: Queries, mentioned: set[str]) -> bool:
    """Tells whether any of the queries reads a database, or the table of a step in another chat."""
    if any(is_table_name(name) for name in mentioned - queries.step_tables):
        return True
    table_in_database = re.compile(rf'\b(?:{"|".join(map(re.escape, queries.databases))})"?\s*\.', re.IGNORECASE)
    return any(table_in_database.search(sql) for sql in queries.texts)
