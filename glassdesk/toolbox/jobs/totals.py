"""Takes totals and subtotals out of a table. Where a label leaves doubt, the arithmetic decides.

DuckDB finds the few rows that may be totals, and sums the others, so that Python sees only those few.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import add, sub

import duckdb

from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs import numbers
from glassdesk.toolbox.jobs.layout import listed

Sums = tuple[float, ...]  # how many rows, and then the sum of each reading

# Both Python and DuckDB read these patterns, in lower case.
_TOTAL = (
    "(?:grand |sub[- ]?|sous-)?total(?:s|e|es)?|total g[eé]n[eé]ral|(?:eind|sub)?totaal|sum"
    "|(?:zwischen|gesamt|end)?summe|gesamt(?:ergebnis)?|insgesamt|итого|всего"
)
_UNSPACED = "[合总總総小][计計]|[합소총]계"
_HINT = "ergebnis|gesamt[a-z]+|[a-z]+summe|totaux|totali|somme|summa|suma|soma|razem|overall|all|average|durchschnitt"
_EXACT = f"(?:{_TOTAL}|{_UNSPACED})[:： ]*"
_WORD = f"(?:^|[ (/*-])(?:{_TOTAL}|{_HINT})(?:$|[ :：)/*.,-])|{_UNSPACED}|汇总|集計|平均|(?:^| )計$"
# Enough rows to learn whether a label that recurs is a name.
TRIAL_ROWS = 2000


@dataclass(frozen=True)
class Reading:
    """A column of figures, with a decimal mark that it may have."""

    cell: str
    sql: str


@dataclass(frozen=True)
class Candidate:
    line: int
    label: str  # empty if it has only figures
    has_gaps: bool  # where other rows have words
    is_last: bool
    cells: list[str | None]
    previous: list[str | None]  # the words of the row above
    own: list[float | None]
    above: Sums  # of the rows that are no candidates
    whole: Sums

    @property
    def is_exact(self) -> bool:
        return bool(re.fullmatch(_EXACT, self.label))

    @property
    def is_plain_total(self) -> bool:
        """Whatever its figures are."""
        first, *others = filter(None, self.cells)
        are_figures = all(re.search(r"\d", cell) and not re.search(r"[^\W\d]{4}", cell) for cell in others)
        stands_out = self.is_last or None in self.cells
        return self.is_exact and first.lower() == self.label and bool(others) and are_figures and stands_out

    @property
    def names_its_group(self) -> bool:
        """As "South Total" does below "South"."""
        rest = re.sub(_WORD, "", self.label).strip(" :：-()").removeprefix("for ")
        return bool(rest) and rest in (cell.lower() for cell in self.previous if cell)


@dataclass(frozen=True)
class Verdict:
    row: Candidate
    adds_up: bool
    is_total: bool


def leave_out(db: duckdb.DuckDBPyConnection, cells: Sequence[str], notes: list[str]) -> None:
    table = _Table(db, cells)
    if not (rows := table.candidates(limit=TRIAL_ROWS)):
        return
    names, trusted = _recurring(_judged(rows, table.readings, {row.label for row in rows}))
    if names or len(rows) == TRIAL_ROWS:
        rows = table.candidates(names)
    verdicts = list(_judged(rows, table.readings, trusted))
    if lines := [each.row.line for each in verdicts if each.is_total]:
        db.execute("DELETE FROM cells WHERE line IN (SELECT unnest(?))", [lines])
        notes.append(_("Left out, as totals: row %(rows)s.", rows=listed(lines)))
    if odd := [each.row.line for each in verdicts if each.is_total and not each.adds_up and any(each.row.own)]:
        notes.append(_("The other rows do not add up to the total in row %(rows)s: check them.", rows=listed(odd)))
    if kept := [each.row.line for each in verdicts if _is_in_doubt(each) and each.row.label not in names]:
        notes.append(_("Counted as data, but may be a total: row %(rows)s. If so, leave it out.", rows=listed(kept)))


def _is_in_doubt(verdict: Verdict) -> bool:
    row = verdict.row
    stands_out = row.is_exact or row.is_last or row.names_its_group or (row.has_gaps and bool(row.label))
    return not verdict.is_total and any(row.own) and (verdict.adds_up or stands_out)


def _recurring(verdicts: Iterator[Verdict]) -> tuple[set[str], set[str]]:
    """The labels that seldom add up, and so are names, and those that do again and again."""
    seen, right = Counter[str](), Counter[str]()
    for each in verdicts:
        seen[each.row.label] += not each.row.is_exact
        right[each.row.label] += each.adds_up
    names = {label for label, count in seen.items() if count > 2 and right[label] <= count / 2}
    return names, {label for label, count in right.items() if count > 1} - names


def _judged(rows: Sequence[Candidate], readings: Sequence[Reading], trusted: Collection[str]) -> Iterator[Verdict]:
    origin = kept = (0.0,) * (len(readings) + 1)
    starts = [origin]  # where the current group began, at each level of subtotals
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        now = tuple(map(add, row.above, kept))
        spans = [tuple(map(sub, now, start)) for start in starts] + _spans_below(row, following)
        fits = [_fit(row, span, readings, row.label in trusted) for span in spans]
        is_total = True in fits or row.is_plain_total
        yield Verdict(row, any(fit is not None for fit in fits), is_total)
        if not is_total:
            kept = tuple(map(add, kept, (1, *(value or 0 for value in row.own))))
            continue
        level = fits.index(True) if True in fits[: len(starts)] else 0
        starts = [now] * (level + 1) + (starts[level + 1 :] or [origin])


def _spans_below(row: Candidate, following: Candidate | None) -> list[Sums]:
    """A total may also head its group, or the table."""
    ends = [following.above if following else row.whole, *([] if row.above[0] else [row.whole])]
    spans = [tuple(map(sub, end, row.above)) for end in ends]
    return [span for span in spans if span[0] > 1 and row.label]


def _fit(row: Candidate, span: Sums, readings: Sequence[Reading], is_trusted: bool) -> bool | None:
    """True if it is their total, False if that may be chance, and None if nothing adds up.

    Not every column of a total is a sum: some hold a rate or a year.
    """
    count, *sums = span
    filled = [(each.cell, own, total) for each, own, total in zip(readings, row.own, sums, strict=True) if own]
    right = {cell for cell, own, total in filled if _is_near(own, total)}
    is_labelled = is_trusted or row.is_exact or row.names_its_group
    if not filled:
        return (count > 0 and is_labelled and 0 in row.own and not any(sums)) or None
    if not (count and right):
        return None
    is_whole = len(right) == len({cell for cell, _own, _total in filled})
    return is_labelled or count > 2 or (count == 2 and (is_whole or row.has_gaps))


def _is_near(total: float, summed: float) -> bool:
    """A sheet sums its values before they are rounded for display."""
    return abs(total - summed) <= max(abs(total) / 100_000, 0.011 if abs(total) > 1 and total % 1 else 0)


class _Table:
    def __init__(self, db: duckdb.DuckDBPyConnection, cells: Sequence[str]) -> None:
        self.db, self.cells = db, cells
        self.readings: list[Reading] = []
        self.words: list[str] = []
        for cell in cells:
            sample = db.execute(f"SELECT {cell} FROM cells WHERE {cell} IS NOT NULL LIMIT 50").fetchall()
            found = _readings(cell, [value for (value,) in sample])
            self.readings += found
            self.words += [cell] if sample and not found else []

    def candidates(self, names: Collection[str] = (), limit: int | None = None) -> list[Candidate]:
        self.db.execute(f"CREATE OR REPLACE TABLE candidates AS {self._labelled()}", [list(names)])
        if not self.db.execute("SELECT 1 FROM candidates LIMIT 1").fetchall():
            return []
        found = self.db.execute(f"{self._summed()} LIMIT ?", [limit]).fetchall()
        return [Candidate(*row) for row in found]

    def _labelled(self) -> str:
        """A row that says all that the others say, such as when and what, is a record whatever its customer's name."""
        texts = f"list_transform([{', '.join(self.cells)}], lambda cell: lower(cell))"
        exact = f"list_filter({texts}, lambda cell: regexp_full_match(cell, '{_EXACT}'))[1]"
        worded = f"list_filter({texts}, lambda cell: length(cell) <= 80 AND regexp_matches(cell, '{_WORD}'))[1]"
        has_word = f"regexp_matches(lower(concat_ws(' ', {', '.join(self.cells)})), '{_WORD}|{_EXACT}|計')"
        keys = self.words or self.cells[:1]
        is_bare = " AND ".join(f"{cell} IS NULL" for cell in keys)
        gaps = f"len(list_filter([{', '.join(keys)}], lambda cell: coalesce(cell, '-') IN ('-', '–', '—')))"
        return f"""
            SELECT line, coalesce({exact}, {worded}, CASE WHEN {is_bare} THEN '' END) AS label,
                {gaps} > 0 AS has_gaps, line = (SELECT max(line) FROM cells) AS is_last
            FROM (FROM cells WHERE ({is_bare}) OR {has_word})
            WHERE label IS NOT NULL AND coalesce({", ".join(self.cells)}) IS NOT NULL
                AND (is_last OR NOT list_contains(?::VARCHAR[], label))
                AND (has_gaps OR is_last OR {len(keys) <= 2} OR regexp_full_match(label, '{_EXACT}'))
        """

    def _summed(self) -> str:
        own = [f"n{place}" for place in range(len(self.readings))]
        values = "".join(f", {each.sql} AS {name}" for each, name in zip(self.readings, own, strict=True))
        sums = [f"sum(CASE WHEN label IS NULL THEN coalesce({each}, 0) ELSE 0 END)" for each in ["1", *own]]
        above, whole = (
            ", ".join(f"({each} OVER ({rows}))::DOUBLE" for each in sums)
            for rows in ("ORDER BY line ROWS UNBOUNDED PRECEDING", "")
        )
        return f"""
            WITH sums AS (
                SELECT line, lag(line) OVER (ORDER BY line) AS previous, [{", ".join(own)}]::DOUBLE[] AS own,
                    [{above}] AS above, [{whole}] AS whole
                FROM (SELECT line, label {values} FROM cells LEFT JOIN candidates USING (line))
                QUALIFY label IS NOT NULL
            )
            SELECT sums.line, label, has_gaps, is_last, [{", ".join(f"this.{cell}" for cell in self.cells)}],
                [{", ".join(f"prior.{cell}" for cell in self.words)}], own, above, whole
            FROM sums JOIN candidates USING (line) JOIN cells this USING (line)
                LEFT JOIN cells prior ON prior.line = previous
            ORDER BY 1
        """


def _readings(cell: str, sample: Sequence[str]) -> list[Reading]:
    """None unless most of its values are figures."""
    figures = {value: number for value in sample if (number := numbers.number_of(value))}
    with_digits = [value for value in sample if re.search(r"\d", value)]
    if not figures or sum(map(figures.__contains__, sample)) < max(len(with_digits) / 2, len(sample) / 4):
        return []
    marks = frozenset(".,").intersection(*(number.marks for number in figures.values())) or ".,"
    return [Reading(cell, numbers.lenient_conversion(cell, mark)) for mark in sorted(marks)]
