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
    archive: zipfile.ZipFile

    def structure_of(self, name: str) -> Structure:
        structure = Structure()
        path = self._sheets.get(name, "")
        sheet = self._part(path)
        if prefix := re.search(rb"<(\w+:)worksheet\b", sheet[:2000]):
            sheet = sheet.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
        _read_sums(sheet, structure)
        self._read_total_rows(path, structure)
        _read_outline(sheet, structure)
        self._read_formats(sheet, structure)
        self._read_losses(sheet, structure)
        return structure

    def _part(self, path: str) -> bytes:
        return self.archive.read(path) if path in self.archive.namelist() else b""

    def _elements(self, path: str, wanted: str) -> list[Any]:
        content = self._part(path)
        return list(etree.fromstring(content, _PARSER).iterfind(wanted)) if content else []

    def _links_of(self, path: str) -> dict[str, str]:
        """Gives the paths of the parts to which a part refers, by their ids."""
        folder, name = posixpath.split(path)
        links = self._elements(f"{folder}/_rels/{name}.rels", "{*}Relationship")
        targets = {link.get("Id"): posixpath.join("/", folder, link.get("Target", "")) for link in links}
        return {key: posixpath.normpath(target).lstrip("/") for key, target in targets.items()}

    @cached_property
    def _sheets(self) -> dict[str, str]:
        """Gives the path of each sheet, by its name."""
        paths = self._links_of("xl/workbook.xml")
        return {
            sheet.get("name"): paths.get(value, "")
            for sheet in self._elements("xl/workbook.xml", "{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }

    @cached_property
    def _formats(self) -> dict[int, str]:
        """Gives the format of positive numbers, for each style that has one of the workbook's own."""
        defined = self._elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
        codes = {each.get("numFmtId"): each.get("formatCode", "").split(";")[0] for each in defined}
        ids = [style.get("numFmtId") for style in self._elements("xl/styles.xml", "{*}cellXfs/{*}xf")]
        return {style: codes[each] for style, each in enumerate(ids) if each in codes}

    def _read_total_rows(self, path: str, structure: Structure) -> None:
        """A range that is formatted as a table says whether its last row is its total row."""
        parts = [part for part in self._links_of(path).values() if part.startswith("xl/tables/")]
        for table in (table for part in parts for table in self._elements(part, ".[@totalsRowCount='1']")):
            if found := _RANGE.fullmatch(table.get("ref", "")):
                first, last = int(found[2]), int(found[4] or found[2])
                structure.summaries.add(last)
                if len(parts) == 1:
                    structure.sums[last] = [Sum("", range(first, last), is_subtotal=True)]

    def _read_formats(self, sheet: bytes, structure: Structure) -> None:
        padded = {style: _PADDING.fullmatch(code) for style, code in self._formats.items()}
        paddings = {style: _pattern_of(match) for style, match in padded.items() if match}
        for column, row, style in _cells_in_styles(sheet, paddings):
            structure.paddings.setdefault(column, {})[row] = paddings[style]
        found = {style: _CURRENCY.search(re.sub(r"\[\$-\w+]", "", code)) for style, code in self._formats.items()}
        currencies = {style: "".join(match.groups("")) for style, match in found.items() if match}
        if len(set(currencies.values())) > 1:
            for column, row, style in _cells_in_styles(sheet, currencies):
                structure.currencies.setdefault(column, {})[row] = currencies[style]

    def _read_losses(self, sheet: bytes, structure: Structure) -> None:
        """The reader of values gives errors and unsaved results as empty cells."""
        results = {found[1] for found in _RESULT.finditer(sheet)} if b"</f>" in sheet else set()
        if results & {None, b""} and _has_unsaved_number(sheet):
            structure.notes.doubt(
                _("Some formulas have no saved value, and count as empty: save the workbook in Excel.")
            )
        # A program that writes formulas without working them out stores a zero, and asks Excel to calculate.
        if results == {b"0"} and re.search(rb'fullCalcOnLoad="(?:1|true)"', self._part("xl/workbook.xml")):
            structure.notes.doubt(_("Its formulas were never calculated, and all read 0: save the workbook in Excel."))
        if b' t="e"' in sheet:
            structure.notes.doubt(_("Cells of this workbook that show an error, such as #N/A, count as empty."))


def _pattern_of(padding: re.Match[str]) -> str:
    prefix, digits = padding.groups("")
    return prefix + re.sub(r'["\\]', "", digits).replace("0", "#")


def _has_unsaved_number(sheet: bytes) -> bool:
    """A formula whose result is empty text has been calculated."""
    for found in _RESULT.finditer(sheet):
        if not found[1] and b't="str"' not in sheet[sheet.rfind(b"<c ", 0, found.start()) : found.start()]:
            return True
    return False


def _attribute(attributes: bytes, name: bytes) -> str:
    found = re.search(rb"(?:^|\s)" + name + rb'="([^"]*)"', attributes)
    return found[1].decode() if found else ""


def column_of(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _cells_in_styles(sheet: bytes, styles: dict[int, str]) -> Iterator[tuple[int, int, int]]:
    """Gives the column, row and style of each."""
    if not styles:
        return
    style = "|".join(map(str, styles))
    for found in re.finditer(rf'<c (?=[^>]*\bs="({style})")[^>]*?\br="([A-Z]+)(\d+)"'.encode(), sheet):
        yield column_of(found[2].decode()), int(found[3]), int(found[1])


def _read_sums(sheet: bytes, structure: Structure) -> None:
    end = 0
    for found in _SUMMING.finditer(sheet):
        if found.start() < end:
            continue
        start, end = sheet.rfind(b"<row", end, found.start()), sheet.find(b"</row>", found.start())
        row = _ROW.match(sheet, max(start, 0))
        if row and (number := _attribute(row[1], b"r")).isdecimal():
            _read_row(sheet[start:end], int(number), structure)


def _read_row(content: bytes, number: int, structure: Structure) -> None:
    summed: list[Sum] = []
    has_own_figure = adds_rows = False
    for attributes, inner in _CELL.findall(content):
        column = _attribute(attributes, b"r").rstrip("0123456789")
        if formula := _FORMULA.search(inner):
            text = (formula[1] or b"").decode().replace("$", "")
            found = _SUM.fullmatch(text)
            if found:
                ranges = _ranges_in(found[1].split(","), column, number)
                summed += [Sum(column, rows, "SUBTOTAL" in text) for rows in ranges]
            adds_rows |= len(_ranges_in(text.lstrip("+").split("+"), column, number)) > 1
        elif b"<v>" in inner and _attribute(attributes, b"t") in ("", "n"):
            has_own_figure = True
    if summed:
        structure.sums[number] = summed
    elif adds_rows and not has_own_figure:
        structure.summaries.add(number)


def _ranges_in(references: list[str], column: str, row: int) -> list[range]:
    """Gives their rows, if all lie in the formula's own column and none holds its own row."""
    ranges = []
    for reference in map(str.strip, references):
        found = _RANGE.fullmatch(reference)
        if not found or {found[1], found[3] or found[1]} != {column}:
            return []
        ranges.append(range(int(found[2]), int(found[4] or found[2]) + 1))
    return [] if any(row in rows for rows in ranges) else ranges


def _read_outline(sheet: bytes, structure: Structure) -> None:
    """A group's summary is the row below it, unless the sheet says above."""
    if b' outlineLevel="' not in sheet and b' hidden="' not in sheet:
        return
    levels: dict[int, int] = {}
    for attributes in re.findall(rb'<row ([^>]*\b(?:outlineLevel="[1-7]|hidden="[1t])[^>]*)>', sheet):
        if not (number := _attribute(attributes, b"r")).isdecimal():
            continue
        levels[int(number)] = int(_attribute(attributes, b"outlineLevel") or 0)
        if _attribute(attributes, b"hidden") in ("1", "true"):
            structure.hidden.add(int(number))
    step = -1 if re.search(rb'summaryBelow="(?:0|false)"', sheet[:5000]) else 1
    structure.summaries |= {row + step for row, level in levels.items() if level > levels.get(row + step, 0)}
