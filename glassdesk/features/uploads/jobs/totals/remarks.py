"""Takes out the remarks below a table: the last rows, which have no figure and are parted from the records."""

import re
from collections.abc import Collection
from itertools import takewhile

import duckdb

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns.numbers import number_of
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.grid import NOTHING, Notes, join_numbers
from glassdesk.features.uploads.jobs.totals.figures import Roles
from glassdesk.features.uploads.jobs.totals.left_out import remove

TAIL_ROWS = 50
# It begins with a footnote sign or has a caption, as in "Source: the payroll". A time or an address has none.
_ANNOTATED = re.compile(r"^(?:[*©※]|# )|:(?:\s|$)|[：。]")
_SIGN_OFF = re.compile(r"(?i)[a-z]+ed by:?")

Filled = dict[str, str]  # a row's cells that are not empty, by column


def remove_remarks(
    db: duckdb.DuckDBPyConnection,
    roles: Roles,
    names: dict[str, str],
    set_off: Collection[int],
    totals: Collection[int],
    notes: Notes,
) -> None:
    """Removes the rows that are plainly remarks, and raises a doubt on those that may be.

    `set_off` has the lines that follow an empty row, and `totals` those that were proved to be totals.
    """
    cells = [*roles.words, *roles.marks]
    if len(cells) < 2:
        return
    rows = _read_last_rows(db, cells)
    records = [line for line, row in rows.items() if _is_record(row, roles)]
    if not records:
        return
    tail = [line for line in rows if line > records[-1]]
    first = db.execute("SELECT min(line) FROM cells").fetchall()[0][0]
    end = _find_end_of_table(first, records[-1], set_off, totals)
    if tail and _is_sign_off(rows[tail[0]]):
        end = tail[0]
    parted = [line for line in tail if end is not None and line >= end]
    above = [rows[line] for line in records]
    # Remarks are taken from the bottom up, since a row above one that stays is not below the table.
    remarks = list(takewhile(lambda line: _is_remark(rows[line], above), reversed(parted)))
    remarks = [line for line in remarks if line not in notes.kept]
    if remarks:
        note = _("Left out, as remarks below the table: row %(rows)s.", rows=join_numbers(remarks))
        remove(db, remarks, names, notes, note)
    staying = [line for line in tail if line not in remarks]
    doubtful = [line for line in staying if line in parted or _may_be_remark(rows[line], above)]
    # A last record with a caption may be a remark too, if at least two others have none.
    last_records = records[-5:]
    captioned = [line for line in last_records if line > first and _has_caption(rows[line])]
    if len(captioned) < len(last_records) - 1:
        doubtful += captioned
    notes.doubt_rows(
        doubtful, lambda rows: _("Counted as data, but may be a remark below the table: row %(rows)s.", rows=rows)
    )


def _read_last_rows(db: duckdb.DuckDBPyConnection, cells: list[str]) -> dict[int, Filled]:
    last = db.execute(f"SELECT line, {', '.join(cells)} FROM cells ORDER BY line DESC LIMIT {TAIL_ROWS}").fetchall()
    rows = {}
    for line, *texts in reversed(last):
        rows[line] = {cell: text for cell, text in zip(cells, texts, strict=True) if text}
    return rows


def _find_end_of_table(first: int, last_record: int, set_off: Collection[int], totals: Collection[int]) -> int | None:
    """Returns the first line below the records that is a total or follows an empty row, if there is one."""
    breaks = [line for line in totals if line > last_record]
    # Where empty rows also part the records, one more proves nothing.
    has_groups = any(first < line <= last_record and line not in totals for line in set_off)
    if not has_groups:
        breaks += [line for line in set_off if line > last_record]
    return min(breaks, default=None)


def _is_record(row: Filled, roles: Roles) -> bool:
    """Says whether a row has a figure or, in a table without any, several cells."""
    if not roles.marks:
        return len(row) > 1 and not _has_caption(row)
    return any(number_of(text) for cell, text in row.items() if cell in roles.marks)


def _has_caption(row: Filled) -> bool:
    return len(row) > 1 and headers.is_captioned(list(row.values()))


def _is_sign_off(row: Filled) -> bool:
    """Says whether it begins with a caption such as "Checked by", which needs no colon and ends the table."""
    return len(row) > 1 and bool(_SIGN_OFF.fullmatch(row.get("c0", "")))


def _is_remark(row: Filled, records: list[Filled]) -> bool:
    """Says whether it has a form that the records do not have. Its length proves nothing, as a name can be long."""
    texts = {cell: text for cell, text in row.items() if not NOTHING.fullmatch(text)}
    if len(texts) != 1:
        return _has_caption(row) or _is_sign_off(row)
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
