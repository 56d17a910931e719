"""A column of text, in which "north" and "NORTH" are made to count as "North"."""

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
    return f"ltrim({cells.cell}, chr(1))"


def conversion(cells: Cells, notes: Notes) -> str:
    cell = cells.cell
    if _ID_NAMES.search(cells.name):
        return as_written(cells)
    if cells.rows(f"SELECT approx_count_distinct({cell}) FROM cells")[0][0] > MAX_CATEGORIES:
        return as_written(cells)
    counts = dict(
        cells.rows(f"SELECT {cell}, count(*) FROM cells WHERE {cell} IS NOT NULL GROUP BY 1 ORDER BY min(line)")
    )
    if counts and {value.lower() for value in counts} <= {"true", "false"}:
        return f"{cell}::BOOLEAN"
    usual = _usual_spellings(counts)
    # Where no value recurs, each may name a thing of its own.
    has_categories = max(counts.values(), default=0) > 1 and not headings.is_id(cells.name)
    slips = {odd: meant for odd, meant in usual.items() if has_categories and _is_slip(odd, meant)}
    if slips:
        notes.tell(_('%(column)s: "%(odd)s" was read as "%(meant)s" (such spellings: %(n)d).', **_first(slips, cells)))
        spellings = "SELECT unnest(?) AS odd, unnest(?) AS meant"
        cells.db.execute(
            f"UPDATE cells SET {cell} = meant FROM ({spellings}) WHERE {cell} = odd", [[*slips], [*slips.values()]]
        )
    if apart := {odd: meant for odd, meant in usual.items() if odd not in slips}:
        note = _(
            '%(column)s: "%(odd)s" and "%(meant)s" were kept apart, but may be the same (such spellings: %(n)d).',
            **_first(apart, cells),
        )
        notes.doubt(note, cells.name)
    return as_written(cells)


def _first(spellings: dict[str, str], cells: Cells) -> dict[str, object]:
    odd, meant = next(iter(spellings.items()))
    return {"column": cells.name, "odd": odd[:40], "meant": meant[:40], "n": len(spellings)}


def _usual_spellings(counts: dict[str, int]) -> dict[str, str]:
    """Gives the commonest spelling for each value that differs from it only in case, spaces or a last full stop."""

    def merit(value: str) -> tuple[int, bool, bool, bool]:
        return counts[value], value[-1] != ".", value.isascii(), not (value.islower() or value.isupper())

    alike, usual = defaultdict(list), dict[str, str]()
    for value in counts:
        alike[_evened(value).lower().removesuffix(".")].append(value)
    for values in alike.values():
        meant = max(values, key=merit)
        usual |= {value: meant for value in values if value != meant}
    return usual


def _evened(value: str) -> str:
    """Evens out spaces and full-width letters. Other forms stay, since m² is not m2."""
    narrow = re.sub("[\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), value)
    return " ".join(narrow.split())


def _is_slip(value: str, meant: str) -> bool:
    """Says whether both are the same words, rather than codes such as aB3x and Ab3X."""
    pair = _evened(value), _evened(meant)
    if pair[0] == pair[1]:
        return True
    if sum(map(str.isalpha, value)) < WORD_LETTERS or re.search(r"[^\W\d]\d|\d[^\W\d]", value):
        return False
    return pair[0] in (pair[0].lower(), pair[0].upper(), pair[0].title(), pair[0].capitalize())
