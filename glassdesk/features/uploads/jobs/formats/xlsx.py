"""Reads what an XLSX file says beyond its values: formulas, outlines, hidden rows and the formats of numbers.

A sheet's XML is searched for just those, since parsing all of it again would take longer than reading its values.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import Structure, Sum

_PARSER = etree.XMLParser(resolve_entities=False)
_ROW = re.compile(rb"<row ([^>]*)>")
_CELL = re.compile(rb"<c ([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_FORMULA = re.compile(rb"<f(?: [^>]*?)?(?:/>|>([^<]*)</f>)")
_SUMMING = re.compile(rb">\+?(?:SUM\(|SUBTOTAL\(|\$?[A-Z]{1,3}\$?\d+\+)")
_SUM = re.compile(r"\+?(?:SUM\(|SUBTOTAL\((?:9|109), ?)([^()]+)\)")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+)(?::([A-Z]{1,3})(\d+))?")
_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v>([^<]*)</v>|<v ?/>)?</c>")
_PADDING = re.compile(r'(?:"([^"#]*)")?(0(?:0|\\?[- ]|"[- ]")*0)')
_CURRENCY = re.compile(r"\[\$([^-\]]+)|([A-Z]{0,2}\$|[€£¥￥₹₩])|\"\s*([A-Z]{3})\s*\"")


@dataclass
class Book:
    """A book finds the parts of an XLSX archive, and reads each sheet's structure from them."""

    archive: zipfile.ZipFile

    def structure_of(self, name: str) -> Structure:
        structure = Structure()
        path = self._sheets.get(name, "")
        sheet = self._read_part(path)
        prefix = re.search(rb"<(\w+:)worksheet\b", sheet[:2000])
        if prefix:  # The patterns know tags without a namespace's prefix.
            sheet = sheet.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
        _read_sums(sheet, structure)
        self._read_total_rows(path, structure)
        _read_outline(sheet, structure)
        self._read_paddings(sheet, structure)
        self._read_currencies(sheet, structure)
        self._read_losses(sheet, structure)
        return structure

    def _read_part(self, path: str) -> bytes:
        if path not in self.archive.namelist():
            return b""
        return self.archive.read(path)

    def _find_elements(self, path: str, wanted: str) -> list[Any]:
        content = self._read_part(path)
        if not content:
            return []
        return list(etree.fromstring(content, _PARSER).iterfind(wanted))

    def _links_of(self, path: str) -> dict[str, str]:
        """Returns the paths of the parts to which a part refers, by their ids."""
        folder, name = posixpath.split(path)
        links = self._find_elements(f"{folder}/_rels/{name}.rels", "{*}Relationship")
        targets = {link.get("Id"): posixpath.join("/", folder, link.get("Target", "")) for link in links}
        return {key: posixpath.normpath(target).lstrip("/") for key, target in targets.items()}

    @cached_property
    def _sheets(self) -> dict[str, str]:
        """Returns the path of each sheet, by its name."""
        links = self._links_of("xl/workbook.xml")
        paths = {}
        for sheet in self._find_elements("xl/workbook.xml", "{*}sheets/{*}sheet"):
            for attribute, value in sheet.items():
                if attribute.endswith("}id"):
                    paths[sheet.get("name")] = links.get(value, "")
        return paths

    @cached_property
    def _formats(self) -> dict[int, str]:
        """Returns the format of positive numbers, for each style whose format the workbook itself defines."""
        defined = self._find_elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
        codes = {each.get("numFmtId"): each.get("formatCode", "").split(";")[0] for each in defined}
        ids = [style.get("numFmtId") for style in self._find_elements("xl/styles.xml", "{*}cellXfs/{*}xf")]
        return {style: codes[each] for style, each in enumerate(ids) if each in codes}

    def _read_total_rows(self, path: str, structure: Structure) -> None:
        """Notes the last row of each range that is formatted as a table, and says that it has a total row."""
        parts = [part for part in self._links_of(path).values() if part.startswith("xl/tables/")]
        for part in parts:
            for table in self._find_elements(part, ".[@totalsRowCount='1']"):
                reference = _RANGE.fullmatch(table.get("ref", ""))
                if not reference:
                    continue
                first = int(reference[2])
                last = int(reference[4] or reference[2])
                structure.summaries.add(last)
                if len(parts) == 1:
                    structure.sums[last] = [Sum("", range(first, last), is_subtotal=True)]

    def _read_paddings(self, sheet: bytes, structure: Structure) -> None:
        paddings = {}
        for style, code in self._formats.items():
            padding = _PADDING.fullmatch(code)
            if padding:
                paddings[style] = _pattern_of(padding)
        for column, row, style in _find_cells_in_styles(sheet, paddings):
            structure.paddings.setdefault(column, {})[row] = paddings[style]

    def _read_currencies(self, sheet: bytes, structure: Structure) -> None:
        """Notes each cell's currency, if the workbook has more than one."""
        currencies = {}
        for style, code in self._formats.items():
            without_locale = re.sub(r"\[\$-\w+]", "", code)
            currency = _CURRENCY.search(without_locale)
            if currency:
                currencies[style] = "".join(currency.groups(""))
        if len(set(currencies.values())) > 1:
            for column, row, style in _find_cells_in_styles(sheet, currencies):
                structure.currencies.setdefault(column, {})[row] = currencies[style]

    def _read_losses(self, sheet: bytes, structure: Structure) -> None:
        """Raises doubts on errors and unsaved results, which the reader of values gives as empty cells."""
        results = set()
        if b"</f>" in sheet:
            results = {found[1] for found in _RESULT.finditer(sheet)}
        if results & {None, b""} and _has_unsaved_number(sheet):
            structure.notes.doubt(
                _("Some formulas have no saved value, and count as empty: save the workbook in Excel.")
            )
        # A program that writes formulas without working them out stores a zero, and asks Excel to calculate.
        if results == {b"0"} and re.search(rb'fullCalcOnLoad="(?:1|true)"', self._read_part("xl/workbook.xml")):
            structure.notes.doubt(_("Its formulas were never calculated, and all read 0: save the workbook in Excel."))
        if b' t="e"' in sheet:
            structure.notes.doubt(_("Cells of this workbook that show an error, such as #N/A, count as empty."))


def _pattern_of(padding: re.Match[str]) -> str:
    prefix, digits = padding.groups("")
    return prefix + re.sub(r'["\\]', "", digits).replace("0", "#")


def _has_unsaved_number(sheet: bytes) -> bool:
    """Says whether a formula has no saved result. One whose result is empty text has been calculated."""
    for result in _RESULT.finditer(sheet):
        if result[1]:
            continue
        cell_start = sheet.rfind(b"<c ", 0, result.start())
        if b't="str"' not in sheet[cell_start : result.start()]:
            return True
    return False


def _attribute_of(attributes: bytes, name: bytes) -> str:
    found = re.search(rb"(?:^|\s)" + name + rb'="([^"]*)"', attributes)
    return found[1].decode() if found else ""


def column_of(letters: str) -> int:
    """Returns 0 for column A, and 26 for column AA."""
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _find_cells_in_styles(sheet: bytes, styles: dict[int, str]) -> Iterator[tuple[int, int, int]]:
    """Yields the column, row and style of each cell that has one of these styles."""
    if not styles:
        return
    style = "|".join(map(str, styles))
    for found in re.finditer(rf'<c (?=[^>]*\bs="({style})")[^>]*?\br="([A-Z]+)(\d+)"'.encode(), sheet):
        yield column_of(found[2].decode()), int(found[3]), int(found[1])


def _read_sums(sheet: bytes, structure: Structure) -> None:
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
        number = _attribute_of(row[1], b"r")
        if number.isdecimal():
            _read_row(sheet[start:end], int(number), structure)


def _read_row(content: bytes, number: int, structure: Structure) -> None:
    """Notes the ranges that a row sums. A row that only adds others, as in B2+B3, is noted as a summary."""
    sums: list[Sum] = []
    has_own_figure = False
    adds_rows = False
    for attributes, inner in _CELL.findall(content):
        column = _attribute_of(attributes, b"r").rstrip("0123456789")
        formula = _FORMULA.search(inner)
        if formula:
            text = (formula[1] or b"").decode().replace("$", "")
            sum_call = _SUM.fullmatch(text)
            if sum_call:
                ranges = _ranges_in(sum_call[1].split(","), column, number)
                sums += [Sum(column, rows, "SUBTOTAL" in text) for rows in ranges]
            terms = text.lstrip("+").split("+")
            if len(_ranges_in(terms, column, number)) > 1:
                adds_rows = True
        elif b"<v>" in inner and _attribute_of(attributes, b"t") in ("", "n"):
            has_own_figure = True
    if sums:
        structure.sums[number] = sums
    elif adds_rows and not has_own_figure:
        structure.summaries.add(number)


def _ranges_in(references: list[str], column: str, row: int) -> list[range]:
    """Returns the rows of each reference, if all lie in the formula's own column and none holds its own row."""
    ranges = []
    for reference in map(str.strip, references):
        found = _RANGE.fullmatch(reference)
        if not found or {found[1], found[3] or found[1]} != {column}:
            return []
        ranges.append(range(int(found[2]), int(found[4] or found[2]) + 1))
    if any(row in rows for rows in ranges):
        return []
    return ranges


def _read_outline(sheet: bytes, structure: Structure) -> None:
    """Notes the hidden rows, and each group's summary. That is the row below the group, unless the sheet says above."""
    if b' outlineLevel="' not in sheet and b' hidden="' not in sheet:
        return
    levels: dict[int, int] = {}
    for attributes in re.findall(rb'<row ([^>]*\b(?:outlineLevel="[1-7]|hidden="[1t])[^>]*)>', sheet):
        number = _attribute_of(attributes, b"r")
        if not number.isdecimal():
            continue
        levels[int(number)] = int(_attribute_of(attributes, b"outlineLevel") or 0)
        if _attribute_of(attributes, b"hidden") in ("1", "true"):
            structure.hidden.add(int(number))
    step = -1 if re.search(rb'summaryBelow="(?:0|false)"', sheet[:5000]) else 1
    structure.summaries |= {row + step for row, level in levels.items() if level > levels.get(row + step, 0)}
