"""Picks the rows that could be totals, and says how each differs from a record."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.cells import sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Structure
from glassdesk.features.uploads.jobs.totals import labels
from glassdesk.features.uploads.jobs.totals.figures import Figures, Roles

# So many rows from the top, and the last row, are tried as totals even if nothing marks them.
PLAIN_ROWS = 500

Words = dict[str, str]  # a row's filled cells that are no figures, by column


class RowMark(IntEnum):
    """A mark says how plainly a row presents itself as a total."""

    NONE = 0
    SPARSE = 1  # one word of its own, where records have several: "Yhteensä,,,30"
    WORDED = 2  # a word for totals among others: "Total sales", but also "Total Energies"
    BARE = 3  # no words, or only those of its group: ",,30" and "North,,30"
    NAMED = 4  # "Total", "North Total" next to North's rows, or what the workbook sets over other rows


@dataclass(frozen=True)
class Candidate:
    """A candidate is a row that will be tried as a total."""

    place: int
    line: int
    mark: RowMark
    has_gaps: bool = False
    column: str = ""  # that holds its label
    label: str = ""


@dataclass(frozen=True)
class Candidates:
    rows: list[Candidate]
    unproved: set[int]  # the lines that say "Total", but have nothing that could be added up


def find_candidates(
    db: duckdb.DuckDBPyConnection, roles: Roles, figures: Figures, structure: Structure, summed: Collection[range]
) -> Candidates:
    """Returns the rows to try as totals.

    A row within one of `summed` is data by the workbook's own formula, unless it says that it is a total.
    """
    lines, kinds, say_total = _find_odd_rows(db, roles)
    has_figure = np.isin(lines, figures.lines)
    places = np.searchsorted(figures.lines, lines[has_figure])
    last = len(figures) - 1
    kinds = kinds[has_figure]
    is_kept = _may_be_totals(figures, places, kinds) | (places == 0) | (places == last)
    # The workbook's own summaries count as one more kind of row.
    summary_places = np.flatnonzero(np.isin(figures.lines, list(structure.summaries)))
    kinds_by_place = dict.fromkeys(summary_places.tolist(), 0)
    kinds_by_place.update(zip(places[is_kept].tolist(), kinds[is_kept].tolist(), strict=True))

    is_summed = np.zeros(len(figures), dtype=bool)
    for rows in summed:
        start = np.searchsorted(figures.lines, rows.start)
        stop = np.searchsorted(figures.lines, rows.stop)
        is_summed[start:stop] = True
    found = {}
    for place in [*range(min(PLAIN_ROWS, last)), last]:
        if not is_summed[place]:
            found[place] = Candidate(place, int(figures.lines[place]), RowMark.NONE)
    for row in _mark_rows(db, roles, figures, kinds_by_place, structure.summaries):
        if row.mark == RowMark.NAMED or not is_summed[row.place]:
            found[row.place] = row
    judged = {row.line for row in found.values() if row.mark != RowMark.NONE}
    unproved = set(lines[say_total].tolist()) - judged
    return Candidates([found[place] for place in sorted(found)], unproved)


def find_lines_that_say_total(db: duckdb.DuckDBPyConnection, roles: Roles) -> set[int]:
    lines, _kinds, say_total = _find_odd_rows(db, roles)
    return set(lines[say_total].tolist())


def _find_odd_rows(db: duckdb.DuckDBPyConnection, roles: Roles) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Finds the rows that have gaps or a word for totals.

    It returns their lines, their kinds, and whether each says just "Total". A kind is a number that rows share if they
    stand out in the same way.
    """
    cells = label_columns_of(roles)
    gaps = [f"coalesce({cell}, '-') IN ('-', '–', '—')" for cell in roles.usual or cells[:1]]
    has_word = f"regexp_matches(lower(concat_ws(' ', {', '.join(cells)})), '{labels.WITHIN}')"
    alone = " OR ".join(f"regexp_full_match(lower({cell}), '{labels.ALONE}')" for cell in cells)
    has_digit = f"regexp_matches(concat({', '.join([*roles.words, *roles.marks])}), '[0-9]')"
    found = db.execute(f"""
        SELECT line, hash({has_word}, says_total, {", ".join(gaps)}) AS kind, says_total
        FROM (SELECT *, coalesce({alone}, false) AND {has_digit} AS says_total
              FROM cells WHERE {" OR ".join(gaps)} OR {has_word})
        ORDER BY line
    """).fetchnumpy()
    return np.asarray(found["line"]), np.asarray(found["kind"]), np.asarray(found["says_total"], dtype=bool)


def label_columns_of(roles: Roles) -> list[str]:
    """Returns the columns that may hold a total's label: those of words, and the first even if it holds figures."""
    return list(dict.fromkeys(["c0", *roles.words]))


def _may_be_totals(figures: Figures, places: NDArray[Any], kinds: NDArray[Any]) -> NDArray[np.bool_]:
    """Rules out each kind of row that recurs and seldom adds up. Among many such rows, some would by chance."""
    possible = np.ones(len(places), dtype=bool)
    distinct_kinds, counts = np.unique(kinds, return_counts=True)
    if not (counts > 2).any():
        return possible
    values = np.nan_to_num(figures.values)
    unmarked = values.copy()
    unmarked[places] = 0
    running = [np.vstack([np.zeros_like(values[:1]), each.cumsum(axis=0)]) for each in (values, unmarked)]
    for kind in distinct_kinds[counts > 2]:
        is_of_kind = kinds == kind
        own = places[is_of_kind]
        # A row's group reaches up to the last row of its kind, or down to the next.
        starts = np.append(0, own[:-1] + 1)
        stops = np.append(own[1:], len(figures))
        adds_up = np.zeros(len(own), dtype=bool)
        for sums in running:
            for group in (sums[own] - sums[starts], sums[stops] - sums[own + 1]):
                adds_up |= (np.isclose(group, values[own], rtol=0.001) & (group != 0)).any(axis=1)
        possible[is_of_kind] = adds_up.mean() > 1 / 3
    return possible


def _mark_rows(
    db: duckdb.DuckDBPyConnection, roles: Roles, figures: Figures, kinds: dict[int, int], summaries: Collection[int]
) -> list[Candidate]:
    """Makes a candidate of the row at each place in `kinds`, with the mark and the label that its words give it."""
    if not kinds:
        return []
    places = sorted(kinds)
    # A row's group is named next to it, or in the first row since the last of its kind.
    around: dict[int, set[int]] = {}
    group_starts: dict[int, int] = {}
    for place in places:
        around[place] = {group_starts.get(kinds[place], 0), place - 1, place + 1} - {place}
        group_starts[kinds[place]] = place + 1
    nearby = set(places).union(*around.values())
    wanted = sorted(place for place in nearby if 0 <= place < len(figures))
    words = dict(zip(wanted, _words_in(db, roles, figures.lines[wanted].tolist()), strict=True))
    found = []
    for place in places:
        line = int(figures.lines[place])
        beside = {word.lower() for other in around[place] for word in words.get(other, {}).values()}
        gaps = sum(cell not in words[place] for cell in roles.usual)
        mark = RowMark.NAMED if line in summaries else _mark_of(words[place], beside, gaps, len(roles.usual))
        column, label = _choose_label(words[place])
        found.append(Candidate(place, line, mark, has_gaps=gaps > 0, column=column, label=label))
    return found


def _choose_label(words: Words) -> tuple[str, str]:
    """Returns the column and text of the first cell with a word for totals, or else of the first that is no date."""
    for cell, word in words.items():
        if labels.has_word(word):
            return cell, word
    for cell, word in words.items():
        if not headers.is_date(word):
            return cell, word
    return "", ""


def _words_in(db: duckdb.DuckDBPyConnection, roles: Roles, lines: list[int]) -> list[Words]:
    cells = label_columns_of(roles)
    rows = db.execute(f"SELECT {', '.join(cells)} FROM cells WHERE {sql_line_in(lines)} ORDER BY line").fetchall()
    found = []
    for row in rows:
        filled = {cell: value.lstrip(NUMBER) for cell, value in zip(cells, row, strict=True) if value}
        words = {cell: value for cell, value in filled.items() if cell in roles.words or labels.has_word(value)}
        found.append({cell: value for cell, value in words.items() if value not in ("-", "–", "—")})
    return found


def _mark_of(words: Words, beside: set[str], gaps: int, usual: int) -> RowMark:
    """Judges a row by its words. `beside` has those of the rows around it, and `gaps` counts usual columns it lacks."""
    worded = [word for word in words.values() if labels.has_word(word)]
    own = [word for word in words.values() if word not in worded and word.lower() not in beside]
    if worded:
        is_plain = all(labels.is_word_alone(word) or labels.group_in(word) in beside for word in worded)
        return RowMark.NAMED if is_plain and not own else RowMark.WORDED
    if not own and (gaps or not usual):
        return RowMark.BARE
    if any(map(headers.is_date, own)):
        return RowMark.NONE  # It is a record of that day, whatever it lacks.
    if gaps and len(words) == 1:
        return RowMark.SPARSE
    return RowMark.NONE
