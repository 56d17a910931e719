"""Writes the rows of a change set as a CSV file, with one line for each field that a row sets."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence

from glassdesk.core.i18n import _
from glassdesk.features.changes.browsing.row_lines import describe_difference, describe_moved, describe_unasked
from glassdesk.features.changes.browsing.service import OpenedChange
from glassdesk.features.changes.shapes import Row
from glassdesk.web.csv_text import BYTE_ORDER_MARK, write_csv_lines
from glassdesk.web.views.card_values import names_of
from glassdesk.web.views.changes import describe_row_statuses


async def stream_rows(pages: AsyncIterator[list[Row]], opened: OpenedChange) -> AsyncIterator[str]:
    heading = [_("Row"), _("Record"), _("Field"), _("Before"), _("Requested"), _("Difference"), _("After")]
    heading += [_("Status"), _("Notes"), _("Arguments")]
    yield BYTE_ORDER_MARK + write_csv_lines([heading])
    async for rows in pages:
        yield await asyncio.to_thread(write_csv_lines, _list_lines(rows, opened))


def _list_lines(rows: Sequence[Row], opened: OpenedChange) -> Iterator[list[object]]:
    statuses = describe_row_statuses(opened.is_in_outbox)
    for row in rows:
        notes = [row.result or "", *row.warnings, *describe_moved(row), *describe_unasked(row)]
        if "stands_out" in row.flags:
            notes.insert(0, _("stands out"))
        ending: list[object] = [statuses[row.status], " ".join(filter(None, notes)), row.arguments]
        for cells in _list_field_cells(row, opened.change.tool) or [[row.name, "", None, None, "", None]]:
            yield [row.number, *cells, *ending]
            ending[-1] = None  # a bulk call's arguments would otherwise be written once for each of its fields


def _list_field_cells(row: Row, tool: str) -> list[list[object]]:
    if not row.fields:
        named = zip(names_of(row.arguments), row.arguments.values(), strict=True)
        return [[row.name, name, None, value, "", None] for name, value in named]
    return [
        [
            field.record or row.name,
            field.label,
            field.now,
            field.requested,
            describe_difference(field, tool).removeprefix("+"),
            field.after,
        ]
        for field in row.fields
    ]
