"""Takes rows out of a table, and tells which, by their numbers and their labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import duckdb

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.cells import sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import LISTED_ROWS, NOTHING, Notes
from glassdesk.features.uploads.jobs.totals import labels

LABEL_LENGTH = 80


@dataclass(frozen=True)
class Label:
    """A label is the cell whose words say what a row is."""

    column: str  # by its name in SQL
    text: str


def remove(
    db: duckdb.DuckDBPyConnection, lines: Collection[int], names: dict[str, str], notes: Notes, note: str
) -> dict[int, Label]:
    """Deletes these lines, and returns their labels by line. `note` names the rows, and says why they are no data."""
    found = labels_in(db, lines, names)
    for line, *cells in db.execute(f"DELETE FROM cells WHERE {sql_line_in(lines)} RETURNING *").fetchall():
        notes.left_out[line] = [cell or "" for cell in cells]
    notes.tell(note)
    _tell_labels(found, names, notes)
    return found


def labels_in(db: duckdb.DuckDBPyConnection, lines: Collection[int], columns: Collection[str]) -> dict[int, Label]:
    rows = db.execute(
        f"SELECT line, {', '.join(columns)} FROM cells WHERE {sql_line_in(lines)} ORDER BY line"
    ).fetchall()
    found = {}
    for line, *cells in rows:
        label = _find_label(columns, cells)
        if label:
            found[line] = label
    return found


def _find_label(columns: Collection[str], cells: Sequence[str | None]) -> Label | None:
    """Returns the first cell with a word for totals, or else the first with any words."""
    filled = [Label(column, text) for column, text in zip(columns, cells, strict=True) if text]
    words = [each for each in filled if not (headers.is_figure(each.text) or NOTHING.fullmatch(each.text))]
    worded = [each for each in words if labels.has_word(each.text)]
    return next(iter(worded or words), None)


def _tell_labels(found: dict[int, Label], names: dict[str, str], notes: Notes) -> None:
    """Quotes the labels that say more than "Total", so that a reader can tell if a record is among them."""
    telling = [(line, label) for line, label in found.items() if not labels.is_word_alone(label.text)]
    by_column: dict[str, list[str]] = {}
    for line, label in telling[:LISTED_ROWS]:
        quote = _('"%(label)s" in row %(row)d', label=label.text[:LABEL_LENGTH], row=line)
        by_column.setdefault(label.column, []).append(quote)
    for column, quotes in by_column.items():
        note = _("left out %(labels)s.", labels=", ".join(quotes))
        notes.tell_of_column(names[column], note)
