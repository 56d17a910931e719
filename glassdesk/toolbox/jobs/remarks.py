"""Takes out the remarks below a table: the last rows, which have no figure and are parted from the records."""

import re
from collections.abc import Collection

import duckdb

from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs import headers
from glassdesk.toolbox.jobs.cells import NOTHING, remove
from glassdesk.toolbox.jobs.figures import Roles
from glassdesk.toolbox.jobs.grid import Notes, listed
from glassdesk.toolbox.jobs.numbers import number_of

TAIL_ROWS = 50
# A name has no colon, full stop or footnote sign, and few words.
_SENTENCE = re.compile(r"[:：。]|^[*#©※]|^\S+(?: \S+){4}|^\S+(?: \S+){3}\.$")

Filled = dict[str, str]  # a row's cells that are not empty, by column


def leave_out(
    db: duckdb.DuckDBPyConnection, roles: Roles, set_off: Collection[int], totals: Collection[int], notes: Notes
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
    remarks = [line for line in parted if _is_remark(rows[line])]
    if remarks:
        remove(db, remarks, notes, _("Left out, as remarks below the table: row %(rows)s.", rows=listed(remarks)))
    captioned = [line for line in records[-5:] if line > first and _has_caption(rows[line])]
    doubtful = [line for line in tail if line not in remarks and (line in parted or _is_phrase(rows[line]))]
    if len(captioned) < len(records[-5:]) - 1:
        doubtful += captioned
    if doubtful:
        notes.doubt(_("Counted as data, but may be a remark below the table: row %(rows)s.", rows=listed(doubtful)))


def _is_record(row: Filled, roles: Roles) -> bool:
    """A record has a figure or, in a table without any, several cells."""
    if not roles.marks:
        return len(row) > 1 and not _has_caption(row)
    return any(number_of(text) for cell, text in row.items() if cell in roles.marks)


def _is_phrase(row: Filled) -> bool:
    text, *others = row.values() or [""]
    return not others and (" " in text or bool(_SENTENCE.search(text)))


def _has_caption(row: Filled) -> bool:
    return len(row) > 1 and headers.is_captioned(list(row.values()))


def _is_remark(row: Filled) -> bool:
    """It is a sentence, or a caption with its value. A name whose figures are missing is neither."""
    texts = [text for text in row.values() if not NOTHING.fullmatch(text)]
    if len(texts) == 1:
        return bool(_SENTENCE.search(texts[0]))
    return _has_caption(row)
