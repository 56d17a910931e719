"""Reads the cells of a delimited file, such as a CSV, as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, takewhile

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns import dates
from glassdesk.features.uploads.jobs.formats.values import clean_text
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.grid import NOTHING, Grid, Notes, Row, Structure
from glassdesk.features.uploads.jobs.tables.headers import TITLE_ROWS

_DELIMITERS = ",;\t|"
_MARKUP = re.compile(r"(?i)\s*(?:<(?:!doctype|!--|\?xml|html|head|meta|style|body|div|table)|MIME-Version:)")
# Exports write ="007" so that Excel keeps the zeros.
_TEXT_FORMULA = re.compile(r'\A="([^"]*)"\Z')

csv.field_size_limit(2_000_000)


def read_grid(text: str, delimiter: str = "") -> Grid:
    text = clean_text(text)
    if _MARKUP.match(text):
        raise Invalid(_("It is a web page or XML under a table's name: open it in Excel, and save it as XLSX or CSV."))
    if text.startswith("```"):  # It was copied from a code block.
        text = re.sub(r"\A```\w*(?=[\r\n])", "", text).rstrip().removesuffix("```")
    declaration = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    if declaration:
        delimiter = declaration[1]
        text = text[declaration.end() :]
    elif not delimiter:
        delimiter = max(_DELIMITERS, key=lambda each: _rate_delimiter(each, text[:200_000]))
    text = _drop_padding(text, delimiter)
    notes = Notes()
    titles = _find_titles(text[:20_000], delimiter, notes)
    # StringIO would hold four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=None)
    rows = _read_rows(lines, delimiter)
    if '="' in text:
        rows = ((line, [_TEXT_FORMULA.sub(r"\1", cell) for cell in cells]) for line, cells in rows)
    first_rows = [(line, [titles[line]] if line in titles else cells) for line, cells in islice(rows, TITLE_ROWS)]
    return Grid("", chain(first_rows, rows), delimiter=delimiter, structure=Structure(notes=notes))


def is_tab_separated(text: str) -> bool:
    """Says whether a text is a table, as a spreadsheet saves one under the ending ".txt".

    Most of its lines then have the same number of tabs. Numbered clauses do too, but have no header.
    """
    lines = [line for line in text[:200_000].splitlines()[:200] if line.strip()]
    rows = [line.split("\t") for line in lines if "\t" in line.strip()]
    if len(rows) < 2:
        return False
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    return count > len(lines) / 2 and (width > 2 or headers.is_labels(rows[0]))


def _find_titles(sample: str, delimiter: str, notes: Notes) -> dict[int, str]:
    """Returns the lines above the header that are prose, such as "Sales, November", by their numbers.

    Prose has a space after each comma, and the table's own lines have none.
    """
    lines = re.split(r"\r\n|\r|\n", sample)[: TITLE_ROWS + 5]
    filled = [(number, line.rstrip(delimiter + " ")) for number, line in enumerate(lines, 1)]
    split = [(number, line) for number, line in filled if delimiter in re.sub('"[^"]*"', "", line)]
    is_tight = re.compile(f"{re.escape(delimiter)}(?! )").search
    titles = list(takewhile(lambda each: not is_tight(each[1]) and '"' not in each[1], split))
    table = split[len(titles) : len(titles) + 2]
    if not titles or len(table) < 2 or f"{delimiter} " in re.sub('"[^"]*"', "", table[0][1]):
        return {}
    names, record = (next(csv.reader([line], delimiter=delimiter)) for _number, line in table)
    if not headers.is_labels(names) or any(map(NOTHING.fullmatch, names)):
        return {}
    number, last = titles[-1]
    parts = last.split(delimiter)
    is_set_off = table[0][0] > number + 1
    is_over_figures = any(name and headers.is_figure(cell) for name, cell in zip(names, record, strict=False))
    if len(parts) != len(names) and len(names) == len(record) and (is_over_figures or len(parts) < len(names)):
        return dict(titles)
    is_prose = len(titles) > 1 or any(re.search(r"\d|\.$|\S \S+ \S", part) for part in parts)
    is_dated = any(dates.is_month(word) for word in parts[-1].split())
    if not (is_over_figures or is_dated or (is_prose and is_set_off)):
        notes.doubt(_("Row %(row)d was read as the column names, but may be a title.", row=titles[0][0]))
        return {}
    if not (is_set_off or (is_prose and is_over_figures)):
        notes.doubt(_("Row %(row)d was read as a title, but may hold the column names.", row=number))
    return dict(titles)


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
