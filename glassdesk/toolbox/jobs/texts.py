"""A column of text, in which "north" and "NORTH" are made to count as "North"."""

import re
import unicodedata
from collections import defaultdict

from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs.cells import Cells

# A column with more values has no categories.
MAX_CATEGORIES = 20_000
_ID_NAMES = re.compile(r"(?:^|_)(?:key|token|hash|password|url)$")


def conversion(cells: Cells, notes: list[str]) -> str:
    cell = cells.cell
    text = f"ltrim({cell}, chr(1))"
    if (
        _ID_NAMES.search(cells.name)
        or cells.rows(f"SELECT approx_count_distinct({cell}) FROM cells")[0][0] > MAX_CATEGORIES
    ):
        return text
    counts = dict(
        cells.rows(f"SELECT {cell}, count(*) FROM cells WHERE {cell} IS NOT NULL GROUP BY 1 ORDER BY min(line)")
    )
    if counts and {value.lower() for value in counts} <= {"true", "false"}:
        return f"{cell}::BOOLEAN"
    if not (usual := _usual_spellings(counts)):
        return text
    odd, meant = next(iter(usual.items()))
    names = {"column": cells.name, "odd": odd[:40], "meant": meant[:40], "n": len(usual)}
    notes.append(_('%(column)s: "%(odd)s" was read as "%(meant)s" (such spellings: %(n)d).', **names))
    spellings = "SELECT unnest(?) AS odd, unnest(?) AS meant"
    cells.db.execute(
        f"UPDATE cells SET {cell} = meant FROM ({spellings}) WHERE {cell} = odd", [[*usual], [*usual.values()]]
    )
    return text


def _usual_spellings(counts: dict[str, int]) -> dict[str, str]:
    """Codes that differ in their mix of cases, such as aB3x and Ab3X, stay apart."""

    def merit(value: str) -> tuple[int, bool, bool, bool]:
        return counts[value], value[-1] != ".", value.isascii(), not (value.islower() or value.isupper())

    alike, usual = defaultdict(list), dict[str, str]()
    for value in counts:
        alike[" ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")].append(value)
    for values in alike.values():
        meant = max(values, key=merit)
        usual |= {value: meant for value in values if value != meant and _is_slip(value, meant)}
    return usual


def _is_slip(value: str, meant: str) -> bool:
    as_words = () if re.search(r"[^\W\d]\d", value) else (value.title(), value.capitalize())
    return value.lower() != meant.lower() or value in (value.lower(), value.upper(), *as_words)
