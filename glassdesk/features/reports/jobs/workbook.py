"""Writes several tables as one workbook, under names that Excel accepts."""

import re
from pathlib import Path

from glassdesk.core import rows
from glassdesk.core.i18n import _
from glassdesk.features.reports.jobs.excel import MAX_ROWS, Workbook

MAX_NAME_LENGTH = 31
# Excel keeps this name for itself.
_RESERVED_NAME = "History"
_FORBIDDEN_SIGNS = re.compile(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def run(names: list[str], doubts: list[list[str]]) -> list[str]:
    """Reads a file `table-0` and so on for each sheet. Leaves `out/file`, and returns the names that the sheets got.

    If any table has doubts, a sheet that lists them comes first.
    """
    used: list[str] = []
    for name in names:
        used.append(_find_sheet_name(name, used))
    warnings = [(name, doubt) for name, of_sheet in zip(used, doubts, strict=True) for doubt in of_sheet]
    with Workbook("out/file") as book:
        if warnings:
            book.add_warnings(_find_sheet_name(_("Read this first"), used), _("These figures may be wrong"), warnings)
        for place, name in enumerate(used):
            # With one row more than a sheet takes, a longer table is refused and not cut.
            table = rows.read(Path(f"table-{place}").read_bytes(), MAX_ROWS + 1)
            book.add_table(name, table, is_doubtful=bool(doubts[place]))
    return used


def _find_sheet_name(wanted: str, used: list[str]) -> str:
    """Returns the nearest name that Excel accepts. It ignores case when it compares names."""
    words = " ".join(_FORBIDDEN_SIGNS.sub(" ", wanted).split()).strip("' ") or _("Table")
    taken = {name.casefold() for name in (_RESERVED_NAME, *used)}
    name = _shorten(words, MAX_NAME_LENGTH)
    number = 1
    while name.casefold() in taken:
        number += 1
        suffix = f" ({number})"
        name = _shorten(words, MAX_NAME_LENGTH - len(suffix)) + suffix
    return name


def _shorten(name: str, length: int) -> str:
    """Cuts a name to a length in units of UTF-16, which are what Excel counts."""
    return name.encode("utf-16-le")[: 2 * length].decode("utf-16-le", errors="ignore").rstrip("' ")
