"""Reads lengths of time, such as 7:30, as hours that can be added up."""

import re

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells
from glassdesk.features.uploads.jobs.tables.grid import Notes, join_numbers

_CLOCK = r"^(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$"


def are_durations(cells: Cells) -> bool:
    """Says whether all values are like 7:30, and the name or an hour past 24 shows that they are no times of day."""
    shapes = cells.values
    if not shapes or not all(re.fullmatch(r"-?\d+:99(?::99(?:\.9+)?)?", shape.text) for shape in shapes):
        return False
    if headings.is_duration(cells.name):
        return True
    return bool(cells.query(f"SELECT 1 FROM cells WHERE {_hours_of(cells)} NOT BETWEEN 0 AND 24 LIMIT 1"))


def convert(cells: Cells, name: str, notes: Notes) -> str:
    """Returns the SQL for the hours, which go into a further column of this name."""
    hours = _hours_of(cells)
    note = _("to add it up, use %(column)s, which has it in hours: 7:30 is 7.5.", column=name)
    notes.tell_of_column(cells.name, note)
    lines = cells.find_failing_lines(hours)
    if lines:
        note = _("no length of time, and so counted as empty: row %(rows)s.", rows=join_numbers(lines))
        notes.doubt_column(name, note)
    return hours


def _hours_of(cells: Cells) -> str:
    sign, hours, minutes, seconds = (f"regexp_extract({cells.cell}, '{_CLOCK}', {group})" for group in range(1, 5))
    whole = f"TRY_CAST({hours} AS DOUBLE) + TRY_CAST({minutes} AS DOUBLE) / 60"
    return f"(({whole} + coalesce(TRY_CAST({seconds} AS DOUBLE), 0) / 3600) * if({sign} = '-', -1, 1))"
