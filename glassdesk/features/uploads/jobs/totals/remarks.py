"""Takes out the remarks below a table: the last rows, which have no figure and are parted from the records."""

import re
from collections.abc import Collection
from itertools import takewhile

import duckdb

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns.numbers import number_of
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.cells import NOTHING
from glassdesk.features.uploads.jobs.tables.grid import Notes, listed
from glassdesk.features.uploads.jobs.totals.figures import Roles
from glassdesk.features.uploads.jobs.totals.left_out import remove

TAIL_ROWS = 50
# It begins with a footnote sign or has a caption, as in "Source: the payroll". A time or an address has none.
_ANNOTATED = re.compile(r"^(?:[*©※]|# )|:(?:\s|$)|[：。]")

Filled = dict[str, str]  # a row's cells that are not empty, by column


def leave_out(
    db: duckdb.DuckDBPyConnection,
    roles: Roles,
    names: dict[str, str],
    set_off: Collection[int],
    totals: Collection[int],
    notes: Notes,
) -> None:
    """`set_off` has the lines that follow an empty row, and `totals` those that were proved to be totals."""
    cells = [*roles.words, *roles.marks]
    if len(cells) < 2:
        return
    last = db.execute(f"SELECT line, {', '.join(cells)} FROM cells ORDER BY line DESC LIMIT {TAIL_ROWS}").fetchall()
    rows = {line: {cell: text for cell, text in zip(cells, row, strict=True) if text} for line, *row in reversed(last)}
    records = [line for line, row in rows.items() if _is_record(row, roles)]
    if not records:
        return
    tail = [line for line in rows if line > records[-1]]
    first = db.execute("SELECT min(line) FROM cells").fetchall()[0][0]
    # Where empty rows also part the records, one more proves nothing.
    has_groups = any(first < line <= records[-1] and line not in totals for line in set_off)
    breaks = [line for line in totals if line > records[-1]]
    if not has_groups:
        breaks += [line for line in set_off if line > records[-1]]
    parted = [line for line in tail if breaks and line >= min(breaks)]
    above = [rows[line] for line in records]
    # No row that stands above one that stays is below the table.
    remarks = list(takewhile(lambda line: _is_remark(rows[line], above), reversed(parted)))
    if remarks:
        note = _("Left out, as remarks below the table: row %(rows)s.", rows=listed(remarks))
        remove(db, remarks, names, notes, note)
    captioned = [line for line in records[-5:] if line > first and _has_caption(rows[line])]
    staying = [line for line in tail if line not in remarks]
    doubtful = [line for line in staying if line in parted or _may_be_remark(rows[line], above)]
    if len(captioned) < len(records[-5:]) - 1:
        doubtful += captioned
    if doubtful:
        notes.doubt(_("Counted as data, but may be a remark below the table: row %(rows)s.", rows=listed(doubtful)))


def _is_record(row: Filled, roles: Roles) -> bool:
    """A record has a figure or, in a table without any, several cells."""
    if not roles.marks:
        return len(row) > 1 and not _has_caption(row)
    return any(number_of(text) for cell, text in row.items() if cell in roles.marks)


def _has_caption(row: Filled) -> bool:
    return len(row) > 1 and headers.is_captioned(list(row.values()))


def _is_remark(row: Filled, records: list[Filled]) -> bool:
    """Says whether it has a form that the records do not have. Its length proves nothing, as a name can be long."""
    texts = {cell: text for cell, text in row.items() if not NOTHING.fullmatch(text)}
    if len(texts) != 1:
        return _has_caption(row)
    ((cell, text),) = texts.items()
    column = _values_in(records, cell)
    if _ANNOTATED.search(text):
        return not any(map(_ANNOTATED.search, column))
    is_among_figures = bool(column) and all(map(headers.is_figure, column))
    return is_among_figures and " " in text and not headers.is_figure(text)


def _may_be_remark(row: Filled, records: list[Filled]) -> bool:
    """Says whether it is a remark by its form, or one text that is wordier than any record's by two words."""
    if _is_remark(row, records):
        return True
    if len(row) != 1:
        return False
    ((cell, text),) = row.items()
    most = max((len(value.split()) for value in _values_in(records, cell)), default=0)
    return len(text.split()) >= most + 2


def _values_in(records: list[Filled], cell: str) -> list[str]:
    return [record[cell] for record in records if cell in record]
