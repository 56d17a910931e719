"""The cells of a delimited file or JSON, as text."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import MAX_COLUMNS, MAX_TABLES, NUMBER, Grid, Row, too_wide

_DELIMITERS = ",;\t|"
_PLAIN = {"\0": "", "\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": "", "\ufeff": "", NUMBER: ""}
_MARKUP = re.compile(r"(?i)\s*(?:<(?:!doctype|!--|\?xml|html|head|meta|style|body|div|table)|MIME-Version:)")

csv.field_size_limit(2_000_000)


def of_delimited(text: str) -> Grid:
    text = _plain(text)
    if _MARKUP.match(text):
        raise Invalid(_("It is a web page or XML under a table's name: open it in Excel, and save it as XLSX or CSV."))
    text = re.sub(r"\A```\w*(?=[\r\n])", "", text).rstrip().removesuffix("```") if text.startswith("```") else text
    told = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    text = text[told.end() :] if told else text
    delimiter = told[1] if told else max(_DELIMITERS, key=lambda each: _fit_of(each, text[:200_000]))
    text = _without_padding(text, delimiter)
    # StringIO would hold four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=None)
    return Grid("", _records(lines, delimiter), delimiter=delimiter)


def _fit_of(delimiter: str, sample: str) -> tuple[int, bool, int]:
    """A decimal comma also splits every line, but not the header."""
    rows: list[list[str]] = []
    sample = _without_padding(sample, delimiter)
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows.extend(islice(reader, 200))
    rows = _below_preamble(rows)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    has_header = any(len(row) >= width and not re.search(r"\d$", row[0]) for row in rows[:30])
    if 2 * widths.total() < sum(map(bool, rows[10:] or rows[-3:])) or (
        not has_header and len(rows[0] if rows else ()) < 2
    ):
        return 0, delimiter == ";", 0  # one column, in which a comma is then no separator
    return count, delimiter != ",", width


def _below_preamble(rows: list[list[str]]) -> list[list[str]]:
    """Skips lines of one cell, if words follow them and then as many cells that hold a digit."""
    for place, (cells, below) in enumerate(pairwise(rows)):
        if len(cells) > 1 and len(cells) == len(below):
            is_header = not re.search(r"\d", "".join(cells)) and re.search(r"\d", "".join(below))
            return rows[place:] if is_header else rows
    return rows


def _without_padding(text: str, delimiter: str) -> str:
    """Drops the spaces and tabs that banks put between a closing quotation mark and the separator."""
    blanks = " \t".replace(delimiter, "")
    padding = rf"[{blanks}]+(?=[{re.escape(delimiter)}\r\n]|\Z)"
    if not re.search(f'"{padding}', text):
        return text
    return re.sub(f'("[^"]*")(?:{padding})?', r"\1", text)


def _records(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(_("Line %(n)d has a stray quotation mark (%(cause)s): mend it.", n=line, cause=error)) from None


def of_json(text: str) -> list[Grid]:
    """Each list of objects is a table. With none, it is a document."""
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        lists = list(islice(_lists_in(value, ""), MAX_TABLES + 1))
        if len(lists) > MAX_TABLES:
            return []
        return [_grid_of(name if len(lists) > 1 else "", [dict(_flat(each)) for each in rows]) for name, rows in lists]
    except ValueError as error:
        raise Invalid(_("It is not valid JSON (%(cause)s).", cause=error)) from None
    except RecursionError:
        raise TooLarge(_("Its JSON is nested too deeply.")) from None


def _lists_in(value: Any, name: str) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if isinstance(value, list) and any(value) and all(isinstance(each, dict) for each in value):
        yield name, value
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _lists_in(inner, key)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flat(value, f"{prefix}{key} ") if isinstance(value, dict) else [(prefix + key, value)]


def _grid_of(name: str, records: list[dict[str, Any]]) -> Grid:
    names = list(dict.fromkeys(key for record in records for key in record))
    if len(names) > MAX_COLUMNS:
        raise too_wide()
    rows = ((number, [cell_of(record.get(key)) for key in names]) for number, record in enumerate(records, 1))
    return Grid(name, rows, header=names)


def cell_of(value: Any) -> str:
    if type(value) is float and abs(value) < 1e15:
        return f"{NUMBER}{value:.15g}"  # the digits that a spreadsheet shows
    if type(value) is float and value.is_integer() and abs(value) < 1e21:
        return f"{Decimal(repr(value)):.0f}"  # an id, too long to be a number
    if type(value) is int and abs(value) < 10**15:
        return f"{NUMBER}{value}"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else str(value)
    return "" if value is None else _plain(text.encode(errors="replace").decode())


def _plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    for odd, plain in _PLAIN.items():
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", text)
