"""Reads what an ODS file says beyond its values: formulas, hidden rows, and how its numbers are shown."""

import re
import zipfile
from typing import Any

from lxml import etree

from glassdesk.core.corrections import column_of
from glassdesk.features.uploads.jobs.tables.grid import MAX_COLUMNS, Structure, Sum

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_SUM = re.compile(r"of:=(?:SUM\(|SUBTOTAL\((?:9|109);)\[\.([A-Z]+)(\d+):\.\1(\d+)]\)")
# Without one of these, there is no need to parse the file a second time.
_OF_INTEREST = re.compile(rb"of:=SU[MB]|table:visibility=|office:currency=|<text:p>0[-\d ]")
MAX_ROWS = 1_048_576


def read_structures(archive: zipfile.ZipFile) -> dict[str, Structure]:
    """Returns each sheet's structure by the sheet's name, or nothing if the file says no more than its values."""
    structures: dict[str, Structure] = {}
    if not _OF_INTEREST.search(archive.read("content.xml")):
        return structures
    structure = Structure()
    number = 1
    with archive.open("content.xml") as content:
        tags = (f"{_TABLE}table", f"{_TABLE}table-row")
        for _event, element in etree.iterparse(content, tag=tags, resolve_entities=False):
            if element.tag == f"{_TABLE}table":
                structures[element.get(f"{_TABLE}name")] = structure
                structure = Structure()
                number = 1
            else:
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                _read_row(element, range(number, min(number + repeats, MAX_ROWS + 1)), structure)
                number += repeats
            element.clear()
    return structures


def _read_row(row: Any, numbers: range, structure: Structure) -> None:
    """Reads a row's element, which stands for all of these rows if they are alike."""
    if row.get(f"{_TABLE}visibility") in ("collapse", "filter"):
        structure.hidden.update(numbers)
    summed: list[Sum] = []
    first = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        columns = range(first, min(first + repeats, MAX_COLUMNS))
        first = columns.stop
        if cell.get(f"{_OFFICE}value") is None:
            continue
        formula = cell.get(f"{_TABLE}formula", "").replace("$", "")
        found = _SUM.fullmatch(formula)
        if found and column_of(found[1]) == columns.start:
            summed.append(Sum(found[1], range(int(found[2]), int(found[3]) + 1), "SUBTOTAL" in formula))
        for column in columns:
            _read_format(cell, column, numbers, structure)
    if summed and not any(numbers.start in each.rows for each in summed):
        structure.sums[numbers.start] = summed


def _read_format(cell: Any, column: int, rows: range, structure: Structure) -> None:
    shown = cell.findtext("{*}p") or ""
    if re.fullmatch(r"0[-\d ]*\d", shown):
        structure.paddings.setdefault(column, {}).update(dict.fromkeys(rows, re.sub(r"\d", "#", shown)))
    currency = cell.get(f"{_OFFICE}currency")
    if currency:
        structure.units.setdefault(column, {}).update(dict.fromkeys(rows, currency))
