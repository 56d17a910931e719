"""Reads the cells of a delimited file, such as a CSV, as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats.values import clean_text
from glassdesk.features.uploads.jobs.tables.grid import Grid, Row

_DELIMITERS = ",;\t|"
_MARKUP = re.compile(r"(?i)\s*(?:<(?:!doctype|!--|\?xml|html|head|meta|style|body|div|table)|MIME-Version:)")

csv.field_size_limit(2_000_000)


def read_grid(text: str) -> Grid:
    text = clean_text(text)
    if _MARKUP.match(text):
        raise Invalid(_("It is a web page or XML under a table's name: open it in Excel, and save it as XLSX or CSV."))
    if text.startswith("```"):  # It was copied from a code block.
        text = re.sub(r"\A```\w*(?=[\r\n])", "", text).rstrip().removesuffix("```")
    declaration = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    if declaration:
        delimiter = declaration[1]
        text = text[declaration.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _rate_delimiter(each, text[:200_000]))
    text = _drop_padding(text, delimiter)
    # StringIO would hold four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=None)
    return Grid("", _read_rows(lines, delimiter), delimiter=delimiter)


def _rate_delimiter(delimiter: str, sample: str) -> tuple[int, bool, int]:
    """Rates a delimiter by the number of rows that it splits alike. A tie goes against the comma, and then by width."""
    rows: list[list[str]] = []
    sample = _drop_padding(sample, delimiter)
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows.extend(islice(reader, 200))
    rows = _skip_preamble(rows)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A file of one column is read with semicolons, so that its commas split nothing.
    as_one_column = (0, delimiter == ";", 0)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    filled_rows = sum(map(bool, rows[10:] or rows[-3:]))
    if 2 * widths.total() < filled_rows:
        return as_one_column
    # A decimal comma also splits every line, but not the header.
    has_header = any(len(row) >= width and not re.search(r"\d$", row[0]) for row in rows[:30])
    splits_first_row = bool(rows) and len(rows[0]) > 1
    if not (has_header or splits_first_row):
        return as_one_column
    return count, delimiter != ",", width


def _skip_preamble(rows: list[list[str]]) -> list[list[str]]:
    """Skips what stands above the first two rows of equal width, if the upper has no digit and the lower has one."""
    for place, (cells, below) in enumerate(pairwise(rows)):
        if len(cells) > 1 and len(cells) == len(below):
            is_header = not re.search(r"\d", "".join(cells)) and re.search(r"\d", "".join(below))
            return rows[place:] if is_header else rows
    return rows


def _drop_padding(text: str, delimiter: str) -> str:
    """Drops the spaces and tabs that banks put between a closing quotation mark and the separator."""
    blanks = " \t".replace(delimiter, "")
    padding = rf"[{blanks}]+(?=[{re.escape(delimiter)}\r\n]|\Z)"
    if not re.search(f'"{padding}', text):
        return text
    return re.sub(f'("[^"]*")(?:{padding})?', r"\1", text)


def _read_rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(_("Line %(n)d has a stray quotation mark (%(cause)s): mend it.", n=line, cause=error)) from None
