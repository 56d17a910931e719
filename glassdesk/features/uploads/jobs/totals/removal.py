"""Takes totals out of a table, but only on proof, and names every row that it takes or is unsure of.

There are two proofs. A workbook's formula can say that a row sums others. Or every figure in the row adds up, and that
is no chance: the row names itself a total, or its sum has many digits, or it is one of a set of totals that together
account for the whole table.
"""

from collections.abc import Collection

import duckdb

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import Notes, Structure, join_numbers
from glassdesk.features.uploads.jobs.totals import formulas, groups
from glassdesk.features.uploads.jobs.totals.candidates import (
    Candidate,
    RowMark,
    find_candidates,
    find_lines_that_say_total,
    label_columns_of,
)
from glassdesk.features.uploads.jobs.totals.figures import Figures, Roles, read_figures
from glassdesk.features.uploads.jobs.totals.judge import TotalsJudge
from glassdesk.features.uploads.jobs.totals.left_out import LABEL_LENGTH, Label, remove
from glassdesk.features.uploads.jobs.totals.proofs import Total

# Up to so many rows in doubt are each named with their label, by which a query can leave them out.
LABELLED_ROWS = 3


def remove_totals(
    db: duckdb.DuckDBPyConnection, roles: Roles, names: dict[str, str], structure: Structure, notes: Notes
) -> list[int]:
    """Removes the proved totals, and returns their lines. `names` has each column's name, by its name in SQL."""
    by_formula = formulas.judge(db, roles, list(names), structure.sums)
    # This has the lines that each total stands for.
    summed = {line: lines for line, lines in by_formula.totals.items() if line not in notes.kept}
    found_labels: dict[int, Label] = {}
    if summed:
        note = _("Left out, as formulas that sum other rows: row %(rows)s.", rows=join_numbers(summed))
        found_labels |= remove(db, summed, names, notes, note)
    figures = read_figures(db, roles) if roles.marks else None
    if figures:
        found = find_candidates(db, roles, figures, structure, by_formula.totals.values())
        judge = TotalsJudge(figures, [row for row in found.rows if row.line not in notes.kept])
        proved = {total.row.line: _lines_summed_by(total, figures) for total in judge.totals}
        if proved:
            note = _("Left out, as totals: row %(rows)s.", rows=join_numbers(proved))
            found_labels |= remove(db, proved, names, notes, note)
        summed |= proved
        _tell_doubts(judge, (found.unproved | by_formula.doubtful) - set(proved), names, notes)
    else:
        _name_doubts([], find_lines_that_say_total(db, roles) | by_formula.doubtful, (), names, notes)
    texts = {line: label.text for line, label in found_labels.items()}
    found_groups = [groups.Group(lines, texts.get(line, "")) for line, lines in summed.items()]
    groups.fill_in(db, found_groups, label_columns_of(roles), names, notes)
    return list(summed)


def _lines_summed_by(total: Total, figures: Figures) -> range:
    return range(figures.lines[total.places.start], figures.lines[total.places.stop - 1] + 1)


def _tell_doubts(judge: TotalsJudge, unproved: set[int], names: dict[str, str], notes: Notes) -> None:
    doubtful = judge.find_doubtful()
    _name_doubts(doubtful, unproved, judge.partial, names, notes)
    below = set(judge.find_lines_below_total()) - {row.line for row in doubtful}
    notes.doubt_rows(
        below, lambda rows: _("Counted as data, though it stands below the total: row %(rows)s.", rows=rows)
    )


def _name_doubts(
    rows: list[Candidate], others: set[int], adding_up: Collection[int], names: dict[str, str], notes: Notes
) -> None:
    """Raises a doubt on these rows and on the other lines. A few get one each, with a label, and many share one."""
    lines = ({row.line for row in rows} | others) - notes.settled
    notes.doubtful_rows |= lines
    if len(lines) <= LABELLED_ROWS:
        for row in rows:
            # A bare row's label is also that of its group's records, so it would not single the row out.
            if row.line in lines and row.label and row.mark != RowMark.BARE:
                notes.doubt(f"{names[row.column]}: {_doubt_on(row, row.line in adding_up)}")
                lines.remove(row.line)
    if lines:
        notes.doubt(
            _("Counted as data, but may be a total: row %(rows)s. If so, leave it out.", rows=join_numbers(lines))
        )


def _doubt_on(row: Candidate, adds_up_in_part: bool) -> str:
    place = {"label": row.label[:LABEL_LENGTH], "row": row.line}
    if adds_up_in_part:
        return _('"%(label)s" in row %(row)d is counted as data, but may be a total. If so, leave it out.', **place)
    return _(
        '"%(label)s" in row %(row)d is counted as data, as the other rows do not add up to it. '
        "It may be a total: if so, leave it out.",
        **place,
    )
