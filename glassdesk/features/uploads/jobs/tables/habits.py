"""Turns a correction into a habit, and a habit into the correction of another file."""

import hashlib
import re
from collections.abc import Collection, Sequence
from functools import cache

import duckdb

from glassdesk.core.corrections import Area, Correction, Habit, RowLabel
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import Notes, Row, join_numbers
from glassdesk.features.uploads.jobs.totals import labels
from glassdesk.features.uploads.jobs.totals.left_out import labels_in

# Of so many rows that a user keeps or leaves out, the labels are remembered.
MAX_LABELS = 100
MAX_LABEL_LENGTH = 200
# Both Python and DuckDB read this pattern.
_DATE = "[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,4}"


def shape_of(names: Sequence[str]) -> str:
    text = "\0".join(" ".join(name.lower().split()) for name in names).rstrip("\0")
    return hashlib.sha256(text.encode()).hexdigest()


def recall(habits: Sequence[Habit], head: list[Row], left: int) -> tuple[Habit, Correction] | None:
    """Finds a habit whose header is among these rows. The area of its correction has no last row."""

    @cache
    def shape_at(place: int, first: int, last: int | None) -> str:
        stop = None if last is None else last + 1 - left
        return shape_of(head[place][1][first - left : stop])

    for place in range(len(head)):
        for habit in habits:
            fits = habit.left >= left and 0 < habit.header_rows <= place + 1
            if fits and shape_at(place, habit.left, habit.right) == habit.shape:
                header = [number for number, _cells in head[place + 1 - habit.header_rows : place + 1]]
                area = Area(top=header[0], left=habit.left, right=habit.right)
                return habit, Correction(number=habit.number, area=area, header=header, types=habit.types)
    return None


def label_rows(db: duckdb.DuckDBPyConnection, lines: Collection[int], cells: list[str]) -> list[RowLabel | None]:
    """Returns the label by which each of these rows can be found in another file, or None where it has none."""
    chosen = sorted(lines)[:MAX_LABELS]
    found: list[RowLabel | None] = []
    for label in labels_in(db, chosen, cells).values():
        own = RowLabel(column=label.column, text=label.text)
        if len(own.text) <= MAX_LABEL_LENGTH and _find_row(db, own, cells):
            found.append(own)
    if len(found) < len(lines):
        found.append(None)
    return found


def apply(db: duckdb.DuckDBPyConnection, habit: Habit, reading: Correction, cells: list[str], notes: Notes) -> None:
    """Adds the rows that the habit names to the reading, and says what does not carry over to this file."""
    notes.tell(_("It was read as you corrected an earlier table with these column names."))
    if habit.was_cut_short:
        notes.doubt(_("You ended an earlier table like this at a certain row. This one was read to its end: check it."))
    kept = [_find_row(db, label, cells) for label in habit.keep]
    left_out = {_find_row(db, label, cells): label for label in habit.leave_out}
    reading.keep = [line for line in kept if line]
    reading.leave_out = [line for line in left_out if line]
    if None in kept or None in left_out:
        notes.doubt(_("A row that you kept or left out in an earlier table like this was not found here: check it."))
    # The user may have had a reason to leave a record out that held for that file alone.
    records = [line for line, label in left_out.items() if line and label and not labels.has_word(label.text)]
    if records:
        rows = join_numbers(records)
        notes.doubt(_("Left out as in an earlier table, but may be data here: row %(rows)s.", rows=rows))


def _find_row(db: duckdb.DuckDBPyConnection, label: RowLabel | None, cells: list[str]) -> int | None:
    """Returns the line that has this label, if just one has. A date within it may differ, as each month's does."""
    if label is None or label.column not in cells:
        return None
    found = db.execute(f"SELECT line FROM cells WHERE {label.column} = ? LIMIT 2", [label.text]).fetchall()
    undated = re.sub(_DATE, "", label.text)
    if not found and undated != label.text:
        is_alike = f"regexp_replace({label.column}, '{_DATE}', '', 'g') = ?"
        found = db.execute(f"SELECT line FROM cells WHERE {is_alike} LIMIT 2", [undated]).fetchall()
    return found[0][0] if len(found) == 1 else None
