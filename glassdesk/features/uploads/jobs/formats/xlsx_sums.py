"""Reads which rows of an XLSX sheet add up others, by their formulas."""

import re

from glassdesk.features.uploads.jobs.formats.xlsx_cells import RANGE, attribute_of
from glassdesk.features.uploads.jobs.tables.grid import Structure, Sum

_ROW = re.compile(rb"<row ([^>]*)>")
_CELL = re.compile(rb"<c ([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_FORMULA = re.compile(rb"<f(?: [^>]*?)?(?:/>|>([^<]*)</f>)")
_SUMMING = re.compile(rb">\+?(?:SUM\(|SUMIFS?\(|SUBTOTAL\(|\$?[A-Z]{1,3}\$?\d+\+)")
_SUM = re.compile(r"\+?(?:SUM\(|SUBTOTAL\((?:9|109), ?)([^()]+)\)")
_SUM_IF = re.compile(r"SUMIF\([^(),]+,[^(),]+, ?([^(),]+)\)|SUMIFS\(([^(),]+),[^()]+\)")
MAX_FILLED_DOWN = 1000


def read_sums(sheet: bytes, structure: Structure) -> None:
    """Reads each row in which a formula adds something up."""
    end = 0
    for formula in _SUMMING.finditer(sheet):
        if formula.start() < end:  # Its row has been read.
            continue
        start = sheet.rfind(b"<row", end, formula.start())
        end = sheet.find(b"</row>", formula.start())
        row = _ROW.match(sheet, max(start, 0))
        if not row:
            continue
        number = attribute_of(row[1], b"r")
        if number.isdecimal():
            _read_row(sheet[start:end], int(number), structure)


def _read_row(content: bytes, number: int, structure: Structure) -> None:
    """Notes the ranges that a row sums. A row that only adds others, as in B2+B3, is noted as a summary."""
    sums: list[Sum] = []
    has_own_figure = False
    adds_rows = False
    for attributes, inner in _CELL.findall(content):
        column = attribute_of(attributes, b"r").rstrip("0123456789")
        formula = _FORMULA.search(inner)
        if formula:
            text = (formula[1] or b"").decode().replace("$", "")
            sum_call = _SUM.fullmatch(text)
            if sum_call:
                ranges = _ranges_in(sum_call[1].split(","), column, number)
                sums += [Sum(column, rows, "SUBTOTAL" in text) for rows in ranges]
            sum_if = _SUM_IF.fullmatch(text)
            if sum_if:
                parts = [Sum(column, rows, False) for rows in _ranges_in([sum_if[1] or sum_if[2]], column, number)]
                sums += parts
                if parts:
                    structure.sums |= dict.fromkeys(_list_rows_filled_down(formula[0]), parts)
            terms = text.lstrip("+").split("+")
            if len(_ranges_in(terms, column, number)) > 1:
                adds_rows = True
        elif b"<v>" in inner and attribute_of(attributes, b"t") in ("", "n"):
            has_own_figure = True
    if sums:
        structure.sums[number] = sums
    elif adds_rows and not has_own_figure:
        structure.summaries.add(number)


def _list_rows_filled_down(formula: bytes) -> range:
    """Returns the later rows that share a formula. Excel writes its text only in the first."""
    shared = RANGE.fullmatch(attribute_of(formula, b"ref"))
    if not (shared and shared[4]):
        return range(0)
    return range(int(shared[2]) + 1, int(shared[4]) + 1)[:MAX_FILLED_DOWN]


def _ranges_in(references: list[str], column: str, row: int) -> list[range]:
    """Returns the rows of each reference, if all lie in the formula's own column and none holds its own row."""
    ranges = []
    for reference in map(str.strip, references):
        found = RANGE.fullmatch(reference)
        if not found or {found[1], found[3] or found[1]} != {column}:
            return []
        ranges.append(range(int(found[2]), int(found[4] or found[2]) + 1))
    if any(row in rows for rows in ranges):
        return []
    return ranges
