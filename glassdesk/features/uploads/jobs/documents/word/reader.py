"""Reads the text and the tables of a DOCX file, on the pages that Word last laid it out on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from docx2python import docx2python
from docx2python.iterators import iter_at_depth

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents import tables
from glassdesk.features.uploads.jobs.documents.document import Document, refusing_damage
from glassdesk.features.uploads.jobs.documents.pages import paginate
from glassdesk.features.uploads.jobs.documents.tables import Cell, Rows
from glassdesk.features.uploads.jobs.documents.word.markup import W, value_of
from glassdesk.features.uploads.jobs.documents.word.preparing import PAGE_BREAK, prepare

_LINK = re.compile(r'(?s)<a href="([^"]*)">(.*?)</a>')


def read_word(path: Path) -> Document:
    with refusing_damage(_("It is damaged, or not a DOCX: open it, and save it again.")):
        prepared = prepare(path)
        with docx2python(prepared.file, duplicate_merged_cells=False) as file:
            texts = _texts_of(file.body_pars)
            margins = dict.fromkeys(_texts_of(file.header_pars + file.footer_pars).values())
            body = file.docx_reader.file_of_type("officeDocument").root_element
            lines = [*margins, *_lines_of(body, texts)]
            bare_texts = {
                paragraph: _LINK.sub(r"\2", text).replace(PAGE_BREAK, "") for paragraph, text in texts.items()
            }
            grids = tables.grids_of(_rows_of(table, bare_texts) for table in body.iter(f"{W}tbl"))
    text = _LINK.sub(_write_link, "\n".join(filter(str.strip, lines)))
    pages = re.split(rf"{PAGE_BREAK}(?:\s*{PAGE_BREAK})?", text)
    return paginate(pages, prepared.is_paged, prepared.notes, grids)


def _texts_of(nested_paragraphs: Any) -> dict[Any, str]:
    """Returns the text of each paragraph, by its element."""
    paragraphs = iter_at_depth(nested_paragraphs, 4)
    return {each.elem: "".join(each.run_strings).strip("\t") for each in paragraphs if each.elem is not None}


def _write_link(link: re.Match[str]) -> str:
    address, words = link.groups()
    return words if words in address else f"{words} ({address})"


def _lines_of(parent: Any, texts: dict[Any, str]) -> Iterator[str]:
    """Yields each paragraph, then those of its text boxes, and each row of a table."""
    for element in parent:
        if element.tag != f"{W}tr":
            yield texts.get(element, "")
            yield from _lines_of(element, texts)
            continue
        cells = [list(filter(str.strip, _lines_of(cell, texts))) for cell in _children(element, "tc")]
        if len(cells) == 1:
            yield from cells[0]
        elif any(cells):
            yield " | ".join(" ".join(cell) for cell in cells)


def _children(parent: Any, name: str) -> Iterator[Any]:
    """Yields the rows of a table or the cells of a row, also those that a content control wraps."""
    for child in parent:
        if child.tag == W + name:
            yield child
        else:
            yield from _children(child, name)


def _rows_of(table: Any, texts: dict[Any, str]) -> Rows:
    cells: list[Cell] = []
    above: dict[int, int] = {}  # By column, this has the place in `cells` of the last cell that began there.
    for number, row in enumerate(_children(table, "tr")):
        column = int(value_of(row, "trPr/gridBefore", "0"))
        for cell in _children(row, "tc"):
            if value_of(cell, "tcPr/vMerge") in ("true", "continue") and column in above:
                first = cells[above[column]]
                cells[above[column]] = replace(first, rows=number - first.row + 1)
            else:
                above[column] = len(cells)
                cells.append(Cell("\n".join(_lines_of(cell, texts)), number, column))
            column += int(value_of(cell, "tcPr/gridSpan", "1"))
    return tables.lay_out(cells)
