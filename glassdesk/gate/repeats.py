"""Tells whether a write is the same as another in its thread."""

import asyncio
from dataclasses import dataclass

from glassdesk.core.arguments import properties_of
from glassdesk.core.bounds import look_through
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.validation import fingerprint
from glassdesk.gate.request import Call
from glassdesk.gate.stages.validation import fit_to_schema
from glassdesk.store import sources
from glassdesk.store.db.database import Database
from glassdesk.store.sources import Write


@dataclass(frozen=True)
class Repeat:
    """A repeat is a write that has been asked for before, with the same arguments."""

    warning: str
    # This is false if each earlier write ended well in an earlier run, where the user saw it before asking again.
    needs_asking: bool


async def find_repeat(call: Call, tool: Tool, db: Database, is_simulated: bool) -> Repeat | None:
    """Returns how the call repeats another write of its thread, or None if it does not."""
    if tool.effect != "write" or tool.is_private:
        return None
    same = await _find_same_writes(call, tool, db)
    if not same:
        return None
    sent = [write for write in same if write.is_sent]
    if is_simulated and not sent:
        return None
    needs_asking = any(write.is_of_same_run or write.is_replaced or write.status != "ok" for write in same)
    if any(write.status == "ok" for write in sent):
        warning = _("This very call was already made in this chat. Approving sends it a second time.")
    elif sent:
        warning = _("This very change was sent before, and may have been made. Check before you approve.")
    else:
        warning = _("This very call was asked for twice at once. Approving this one may send it a second time.")
    return Repeat(warning, needs_asking)


async def _find_same_writes(call: Call, tool: Tool, db: Database) -> list[Write]:
    writes = await db.run(sources.list_other_writes, call.id)
    if not writes:
        return []

    def fingerprint_of(arguments: Arguments) -> str:
        """Returns a fingerprint in which a null, or a default, is the same as an argument that is left out."""
        fields = properties_of(tool.schema).items()
        defaults = {name: field.get("default") for name, field in fields if isinstance(field, dict)}
        return fingerprint({name: value for name, value in (defaults | arguments).items() if value is not None})

    opened = await asyncio.to_thread(lambda: [db.vault.open(write.sealed_arguments) for write in writes])
    own_fingerprint = await look_through(fingerprint_of, call.arguments)
    same = []
    for write, arguments in zip(writes, opened, strict=True):
        if not isinstance(arguments, dict):
            continue
        if not write.is_sent:  # it may not have been converted yet
            arguments, _problems = await fit_to_schema(arguments, [tool], as_sent=dict)
        if await look_through(fingerprint_of, arguments) == own_fingerprint:
            same.append(write)
        await asyncio.sleep(0)  # so that a thread with many writes holds nobody else up
    return same
