"""Reads what an XLSX file says beyond its values: formulas, outlines, hidden rows and the formats of numbers.

A sheet's XML is searched for just those, since parsing all of it again would take longer than reading its values.
"""

import posixpath
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from glassdesk.core.corrections import column_of, parse_area
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats import xlsx_cells, xlsx_sums
from glassdesk.features.uploads.jobs.formats.xlsx_cells import RANGE, attribute_of
from glassdesk.features.uploads.jobs.tables.grid import DefinedTable, Structure, Sum

_LAST_COLUMN = 16_384
_PADDING = re.compile(r'(?:"([^"#]*)")?(0(?:0|\\?[- ]|"[- ]")*0)')
_CURRENCY = re.compile(r"\[\$([^-\]]+)|([A-Z]{0,2}\$|[€£¥￥₹₩])|\"\s*([A-Z]{3})\s*\"")

_SUFFIX = re.compile(r'[0#]((?:"[^"]*"|\\.| )+)(?:_.)?$')
# A comma after the last digit shows a number in thousands.
_SCALING = re.compile(r"[0#],+(?![,0#?])")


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
        xlsx_sums.read_sums(sheet, structure)
        self._read_defined_tables(path, structure)
        _read_outline(sheet, structure)
        self._read_paddings(sheet, structure)
        self._read_units(sheet, structure)
        self._read_scaled_cells(sheet, structure)
        self._read_comments(path, structure)
        self._read_struck_cells(sheet, structure)
        _read_hidden_columns(sheet, structure)
        asks_to_calculate = re.search(rb'fullCalcOnLoad="(?:1|true)"', self._read_part("xl/workbook.xml"))
        xlsx_cells.read_losses(sheet, bool(asks_to_calculate), structure)
        xlsx_cells.read_rich_cells(sheet, self._rich_strings, structure)
        return structure

    def _read_part(self, path: str) -> bytes:
        if path not in self.archive.namelist():
            return b""
        return self.archive.read(path)

    def _find_elements(self, path: str, wanted: str) -> list[Any]:
        content = self._read_part(path)
        if not content:
            return []
        return list(etree.fromstring(content, xlsx_cells.PARSER).iterfind(wanted))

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

    @cached_property
    def _rich_strings(self) -> dict[int, xlsx_cells.RichText]:
        return xlsx_cells.read_rich_strings(self._read_part("xl/sharedStrings.xml"))

    def _read_defined_tables(self, path: str, structure: Structure) -> None:
        """Notes each range that is formatted as a table, and its total row if it has one."""
        parts = [part for part in self._links_of(path).values() if part.startswith("xl/tables/")]
        for part in parts:
            for table in self._find_elements(part, ".[@ref]"):
                ends = RANGE.fullmatch(table.get("ref"))
                if not (ends and ends[3]):
                    continue
                area = parse_area(ends[0])
                has_total = table.get("totalsRowCount") == "1"
                structure.tables.append(DefinedTable(area, table.get("headerRowCount") != "0", has_total))
                if has_total:
                    total = Sum(ends[1], range(area.top, int(ends[4])), is_subtotal=True)
                    structure.sums.setdefault(int(ends[4]), []).append(total)

    def _read_struck_cells(self, sheet: bytes, structure: Structure) -> None:
        """Raises a doubt on cells that are struck out as a whole, as people do with a record that no longer counts."""
        fonts = self._find_elements("xl/styles.xml", "{*}fonts/{*}font")
        struck = {str(number) for number, font in enumerate(fonts) if xlsx_cells.is_struck(font)}
        styles = self._find_elements("xl/styles.xml", "{*}cellXfs/{*}xf") if struck else []
        wanted = [number for number, style in enumerate(styles) if style.get("fontId") in struck]
        doubt = _("some cells are struck out in the sheet, but counted.")
        for column, row, _style in _find_cells_in_styles(sheet, wanted):
            structure.doubt_cell(column, row, doubt)

    def _read_paddings(self, sheet: bytes, structure: Structure) -> None:
        paddings = {}
        for style, code in self._formats.items():
            padding = _PADDING.fullmatch(code)
            if padding:
                paddings[style] = _pattern_of(padding)
        for column, row, style in _find_cells_in_styles(sheet, paddings):
            structure.paddings.setdefault(column, {})[row] = paddings[style]

    def _read_units(self, sheet: bytes, structure: Structure) -> None:
        """Notes the currency or unit that each cell's format shows, if the workbook has more than one."""
        units = {style: _unit_of(code) for style, code in self._formats.items() if _unit_of(code)}
        if len(set(units.values())) > 1:
            for column, row, style in _find_cells_in_styles(sheet, units):
                structure.units.setdefault(column, {})[row] = units[style]

    def _read_scaled_cells(self, sheet: bytes, structure: Structure) -> None:
        scaling = [style for style, code in self._formats.items() if _SCALING.search(code)]
        for column, row, _style in _find_cells_in_styles(sheet, scaling):
            structure.scaled.setdefault(column, []).append(row)

    def _read_comments(self, path: str, structure: Structure) -> None:
        parts = [part for part in self._links_of(path).values() if part.startswith("xl/comments")]
        for part in parts:
            for comment in self._find_elements(part, "{*}commentList/{*}comment"):
                place = RANGE.fullmatch(comment.get("ref", ""))
                # Excel puts a threaded comment here too, below a paragraph for its older versions.
                text = "".join(comment.itertext("{*}t")).rpartition("\nComment:\n")[2]
                if place and text.strip():
                    structure.comments.setdefault(column_of(place[1]), {})[int(place[2])] = " ".join(text.split())


def _unit_of(code: str) -> str:
    currency = _CURRENCY.search(re.sub(r"\[\$-\w+]", "", code))
    if currency:
        return "".join(currency.groups(""))
    suffix = _SUFFIX.search(code)
    word = re.sub(r'["\\ ]', "", suffix[1]) if suffix else ""
    return word if word.isalpha() and len(word) <= 8 else ""


def _pattern_of(padding: re.Match[str]) -> str:
    prefix, digits = padding.groups("")
    return prefix + re.sub(r'["\\]', "", digits).replace("0", "#")


def _find_cells_in_styles(sheet: bytes, styles: Collection[int]) -> Iterator[tuple[int, int, int]]:
    """Yields the column, row and style of each cell that has one of these styles."""
    if not styles:
        return
    style = "|".join(map(str, styles))
    for found in re.finditer(rf'<c (?=[^>]*\bs="({style})")[^>]*?\br="([A-Z]+)(\d+)"'.encode(), sheet):
        yield column_of(found[2].decode()), int(found[3]), int(found[1])


def _read_hidden_columns(sheet: bytes, structure: Structure) -> None:
    before_cells = sheet[: max(sheet.find(b"<sheetData"), 0)]
    for attributes in re.findall(rb'<col ([^>]*\bhidden="[1t][^>]*)>', before_cells):
        first, last = attribute_of(attributes, b"min"), attribute_of(attributes, b"max")
        if first.isdecimal() and last.isdecimal():
            structure.hidden_columns.update(range(int(first) - 1, min(int(last), _LAST_COLUMN)))


def _read_outline(sheet: bytes, structure: Structure) -> None:
    """Notes the hidden rows, and each group's summary. That is the row below the group, unless the sheet says above."""
    if b' outlineLevel="' not in sheet and b' hidden="' not in sheet:
        return
    levels: dict[int, int] = {}
    for attributes in re.findall(rb'<row ([^>]*\b(?:outlineLevel="[1-7]|hidden="[1t])[^>]*)>', sheet):
        number = attribute_of(attributes, b"r")
        if not number.isdecimal():
            continue
        levels[int(number)] = int(attribute_of(attributes, b"outlineLevel") or 0)
        if attribute_of(attributes, b"hidden") in ("1", "true"):
            structure.hidden.add(int(number))
    step = -1 if re.search(rb'summaryBelow="(?:0|false)"', sheet[:5000]) else 1
    structure.summaries |= {row + step for row, level in levels.items() if level > levels.get(row + step, 0)}
