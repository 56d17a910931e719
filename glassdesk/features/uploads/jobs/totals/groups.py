"""Gives a group's name to all of its rows, where a sheet writes it on the first alone."""

from collections.abc import Collection
from dataclasses import dataclass

import duckdb
import numpy as np

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.cells import sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Notes, join_numbers
from glassdesk.features.uploads.jobs.totals import labels
from glassdesk.features.uploads.jobs.totals.left_out import remove


@dataclass(frozen=True)
class Group:
    """A group has the lines that a total sums, and that total's label."""

    lines: range
    label: str


@dataclass(frozen=True)
class _Gap:
    """A gap has the rows of a group that are empty in a column which its first row, or the one above, fills."""

    name_line: int
    lines: list[int]
    is_proved: bool  # by a total that bears that name


def fill_in(
    db: duckdb.DuckDBPyConnection, groups: Collection[Group], columns: list[str], names: dict[str, str], notes: Notes
) -> None:
    """Writes a group's name into its empty cells, where its total proves that name.

    If "North Total" sums rows of which only the first says North, the others are North's too.
    A total with another label proves nothing, but several such groups in the first of `columns` are a doubt.
    """
    if len(groups) < 2 and not any(labels.group_in(group.label) for group in groups):
        return
    headings: set[int] = set()
    for cell in columns:
        gaps = _find_gaps(db, groups, cell)
        headings |= {gap.name_line for gap in gaps if gap.is_proved}
        proved = {line for gap in gaps if gap.is_proved for line in gap.lines}
        unproved = {line for gap in gaps for line in gap.lines} - proved
        if proved:
            _fill_down(db, cell, proved)
            note = _(
                "empty in row %(rows)s, which got the name of the group whose total counts it.",
                rows=join_numbers(proved),
            )
            notes.tell_of_column(names[cell], note)
        if unproved and len(gaps) > 1 and cell == columns[0]:
            note = _(
                "empty in row %(rows)s, which may belong to the group named above it.", rows=join_numbers(unproved)
            )
            notes.doubt_column(names[cell], note)
    if headings - notes.kept:
        _remove_bare_headings(db, headings - notes.kept, names, notes)


def _remove_bare_headings(db: duckdb.DuckDBPyConnection, lines: set[int], names: dict[str, str], notes: Notes) -> None:
    """Removes those of the lines that hold nothing but a group's name, which its rows now have."""
    rows = db.execute(f"SELECT line, {', '.join(names)} FROM cells WHERE {sql_line_in(lines)}").fetchall()
    bare = [line for line, *cells in rows if sum(map(bool, cells)) == 1]
    if bare:
        remove(db, bare, names, notes, _("Left out, as the names of groups: row %(rows)s.", rows=join_numbers(bare)))


def _find_gaps(db: duckdb.DuckDBPyConnection, groups: Collection[Group], cell: str) -> list[_Gap]:
    column = db.execute(f"SELECT line, {cell} IS NOT NULL AS is_filled FROM cells ORDER BY line").fetchnumpy()
    lines = np.asarray(column["line"], dtype=np.int64)
    is_filled = np.asarray(column["is_filled"])
    if is_filled.all():
        return []
    found: list[tuple[Group, list[int]]] = []
    for group in groups:
        start, stop = np.searchsorted(lines, [group.lines.start, group.lines.stop])
        if 0 < start < stop and not is_filled[start] and labels.group_in(group.label):
            start -= 1  # Accounting programs write the name on a row of its own.
        if stop - start > 1 and is_filled[start] and not is_filled[start + 1 : stop].any():
            found.append((group, lines[start:stop].tolist()))
    firsts = [own[0] for _group, own in found]
    written = dict(db.execute(f"SELECT line, {cell} FROM cells WHERE {sql_line_in(firsts)}").fetchall())
    return [_Gap(own[0], own[1:], _is_named_after(group.label, written[own[0]])) for group, own in found]


def _is_named_after(label: str, name: str) -> bool:
    group = labels.group_in(label)
    return bool(group) and group == labels.group_in(name.lstrip(NUMBER))


def _fill_down(db: duckdb.DuckDBPyConnection, cell: str, lines: Collection[int]) -> None:
    db.execute(f"""
        UPDATE cells SET {cell} = above.name
        FROM (SELECT line AS own, last_value({cell} IGNORE NULLS) OVER (ORDER BY line) AS name FROM cells) above
        WHERE line = above.own AND {sql_line_in(lines)}
    """)
