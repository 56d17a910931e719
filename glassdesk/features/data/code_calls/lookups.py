"""Lets one approval cover the same lookup at an outside service for each row of a table, or for each page.

The first card names the columns whose values may follow. A read that differs in anything else gets its own card.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from glassdesk.core import rows
from glassdesk.core.call_facts import Place, find_places
from glassdesk.core.context import CallContext, Reading, Series
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.toolbox.paging import find_positions

# A tool's first result may make the chat untrusted, so only its second read shows that nobody will be asked.
TRIAL_READS = 2
MAX_PAGE = 5000
QUOTED_VALUES = 3
QUOTED_LENGTH = 40


@dataclass(frozen=True)
class _Column:
    table: str
    name: str
    values: dict[str, None]  # each once, as text, in the table's order


@dataclass
class _Lookup:
    """A lookup is a read, with the other values that its card offers to let follow."""

    values: dict[Place, Any]
    other_values: dict[Place, set[str]]
    offer: str
    is_approved: bool = False

    def covers(self, values: dict[Place, Any]) -> bool:
        if values.keys() != self.values.keys():
            return False
        changed = [path for path, value in values.items() if value != self.values[path]]
        return all(str(values[path]) in self.other_values.get(path, ()) for path in changed)


class Lookups:
    """These are the reads that one piece of code sends to outside services."""

    def __init__(self, call: CallContext, tables: dict[str, bytes]) -> None:
        """`tables` has the file of rows of each of the code's inputs, by the table's name."""
        self._call = call
        self._tables = tables
        self._columns: list[_Column] | None = None
        self._decided: defaultdict[tuple[str, str], list[_Lookup]] = defaultdict(list)
        self._unasked: Counter[tuple[str, str]] = Counter()
        # Reads that may need a person go one at a time, so that the first card can answer for the others.
        self._turn = asyncio.Lock()

    async def read(self, tool: Tool, arguments: Arguments) -> Reading:
        key = (tool.server, tool.name)
        values = dict(find_places(arguments))  # A null or an empty object counts, since its key holds words too.
        async with self._turn:
            decided = next((each for each in self._decided[key] if each.covers(values)), None)
            if decided is None and self._unasked[key] < TRIAL_READS:
                lookup = await asyncio.to_thread(self._describe, tool, values)
                if lookup.offer:
                    return await self._read_with_offer(tool, arguments, lookup)
        if decided and not decided.is_approved:
            raise Invalid(_("The first of these lookups was not approved, so the others were not made."))
        return await self._call.read(*key, arguments, series=Series(is_approved=decided is not None))

    async def _read_with_offer(self, tool: Tool, arguments: Arguments, lookup: _Lookup) -> Reading:
        key = (tool.server, tool.name)
        reading = await self._call.read(*key, arguments, series=Series(offer=lookup.offer))
        if reading.is_series_approved is not None:
            lookup.is_approved = reading.is_series_approved
            self._decided[key].append(lookup)
        elif not reading.was_edited:
            self._unasked[key] += 1
        return reading

    def _describe(self, tool: Tool, values: dict[Place, Any]) -> _Lookup:
        if self._columns is None:
            self._columns = [each for name, table in self._tables.items() for each in _read_columns(name, table)]
        page_paths = [position.path for position in find_positions(tool.schema) if position.style == "page"]
        other_values: defaultdict[Place, set[str]] = defaultdict(set)
        offers = []
        for path, value in values.items():
            if path in page_paths:
                other_values[path].update(map(str, range(MAX_PAGE + 1)))
                offers.append(_("Approving also lets the code read the other pages."))
                continue
            for column in self._columns:
                if str(value) in column.values:
                    other_values[path].update(column.values)
                    offers.append(_describe_offer(column))
        return _Lookup(values, other_values, " ".join(dict.fromkeys(offers)))


def _describe_offer(column: _Column) -> str:
    return _(
        "Approving also lets the code send any of the %(n)d values in the column %(column)s of %(table)s, "
        "such as %(values)s.",
        n=len(column.values),
        column=column.name[:QUOTED_LENGTH],
        table=column.table,
        values=", ".join(value[:QUOTED_LENGTH] for value in list(column.values)[:QUOTED_VALUES]),
    )


def _read_columns(table: str, content: bytes) -> Iterator[_Column]:
    read = rows.read(content)
    for name in read.names:
        cells = (record.get(name) for record in read.records)
        yield _Column(table, name, dict.fromkeys(str(cell) for cell in cells if cell is not None))
