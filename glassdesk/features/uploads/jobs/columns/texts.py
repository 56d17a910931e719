"""Reads a column of text, and makes "north" and "NORTH" in it count as "North"."""

import re
import unicodedata
from collections import defaultdict

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells
from glassdesk.features.uploads.jobs.tables.grid import Notes

# A column with more values has no categories.
MAX_CATEGORIES = 20_000
# In shorter words, such as Mb and MB, the case carries meaning.
WORD_LETTERS = 4
_ID_NAMES = re.compile(r"(?:^|_)(?:key|token|hash|password|url)$")


def as_written(cells: Cells) -> str:
    """Returns the SQL for the column's values as text, without the sign that marks a stored number."""
    return f"ltrim({cells.cell}, chr(1))"


def convert(cells: Cells, notes: Notes) -> str:
    """Corrects the column's slips of spelling, and returns the SQL for its values as text or as booleans."""
    cell = cells.cell
    if _ID_NAMES.search(cells.name):
        return as_written(cells)
    if cells.query(f"SELECT approx_count_distinct({cell}) FROM cells")[0][0] > MAX_CATEGORIES:
        return as_written(cells)
    counts = dict(
        cells.query(f"SELECT {cell}, count(*) FROM cells WHERE {cell} IS NOT NULL GROUP BY 1 ORDER BY min(line)")
    )
    if counts and {value.lower() for value in counts} <= {"true", "false"}:
        return f"{cell}::BOOLEAN"
    _unify_spellings(cells, counts, notes)
    return as_written(cells)


def _unify_spellings(cells: Cells, counts: dict[str, int], notes: Notes) -> None:
    """Replaces each odd spelling that is plainly a slip, and raises a doubt on the others."""
    usual = _find_usual_spellings(counts)
    # Where no value recurs, each may name a thing of its own.
    has_categories = max(counts.values(), default=0) > 1 and not headings.is_id(cells.name)
    slips = {odd: meant for odd, meant in usual.items() if has_categories and _is_slip(odd, meant)}
    if slips:
        example = _example_of(slips, cells)
        notes.tell(_('%(column)s: "%(odd)s" was read as "%(meant)s" (such spellings: %(n)d).', **example))
        spellings = "SELECT unnest(?) AS odd, unnest(?) AS meant"
        update = f"UPDATE cells SET {cells.cell} = meant FROM ({spellings}) WHERE {cells.cell} = odd"
        cells.db.execute(update, [list(slips), list(slips.values())])
    kept_apart = {odd: meant for odd, meant in usual.items() if odd not in slips}
    if kept_apart:
        note = _(
            '%(column)s: "%(odd)s" and "%(meant)s" were kept apart, but may be the same (such spellings: %(n)d).',
            **_example_of(kept_apart, cells),
        )
        notes.doubt(note, cells.name)


def _example_of(spellings: dict[str, str], cells: Cells) -> dict[str, object]:
    odd, meant = next(iter(spellings.items()))
    return {"column": cells.name, "odd": odd[:40], "meant": meant[:40], "n": len(spellings)}


def _find_usual_spellings(counts: dict[str, int]) -> dict[str, str]:
    """Returns the commonest spelling for each value that differs from it only in case, spaces or a last full stop."""

    def merit_of(value: str) -> tuple[int, bool, bool, bool]:
        has_mixed_case = not (value.islower() or value.isupper())
        return counts[value], value[-1] != ".", value.isascii(), has_mixed_case

    alike = defaultdict(list)
    for value in counts:
        alike[_even_out(value).lower().removesuffix(".")].append(value)
    usual: dict[str, str] = {}
    for values in alike.values():
        meant = max(values, key=merit_of)
        usual |= {value: meant for value in values if value != meant}
    return usual


def _even_out(value: str) -> str:
    """Evens out spaces and full-width letters. Other forms stay, since m² is not m2."""
    narrow = re.sub("[\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), value)
    return " ".join(narrow.split())


def _is_slip(value: str, meant: str) -> bool:
    """Says whether both are the same words, rather than codes such as aB3x and Ab3X."""
    evened = _even_out(value)
    if evened == _even_out(meant):
        return True
    if sum(map(str.isalpha, value)) < WORD_LETTERS or re.search(r"[^\W\d]\d|\d[^\W\d]", value):
        return False
    return evened in (evened.lower(), evened.upper(), evened.title(), evened.capitalize())
