"""Reads a PPTX file. Each slide is a page, with its tables, the figures of its charts, and the speaker's notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pptx
from lxml import etree
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.shapes.group import GroupShape

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents import tables
from glassdesk.features.uploads.jobs.documents.document import (
    Document,
    as_comment,
    as_raised,
    as_struck_out,
    refusing_damage,
)
from glassdesk.features.uploads.jobs.documents.pages import MAX_PAGES, paginate, too_long
from glassdesk.features.uploads.jobs.documents.tables import Cell, Rows
from glassdesk.features.uploads.jobs.tables.grid import join_numbers

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read_slides(path: Path) -> Document:
    with refusing_damage(_("It is damaged, or not a PPTX: open it, and save it again.")), path.open("rb") as file:
        slides = pptx.Presentation(file).slides
        if len(slides) > MAX_PAGES:
            raise too_long()
        read = [_read_slide(slide) for slide in slides]
    partly_read = [number for number, slide in enumerate(read, 1) if slide.has_pictures]
    notes = []
    if partly_read:
        notes.append(_("Pictures were not read: page %(pages)s.", pages=join_numbers(partly_read)))
    grids = []
    for number, slide in enumerate(read, 1):
        grids += [tables.grid_of(f"slide {number}", rows) for rows in slide.tables if tables.holds_data(rows)]
    texts = ["\n".join(filter(str.strip, slide.lines)) for slide in read]
    return paginate(texts, is_paged=True, notes=notes, grids=grids)


@dataclass
class _Slide:
    lines: list[str] = field(default_factory=list)
    tables: list[Rows] = field(default_factory=list)
    has_pictures: bool = False


def _read_slide(slide: Any) -> _Slide:
    read = _Slide(has_pictures=bool(slide.element.xpath(".//p:pic | .//p:oleObj")))
    if slide.element.get("show") in ("0", "false"):
        read.lines.append(_("[This slide is hidden.]"))
    title = slide.shapes.title
    for shape in sorted(_shapes_in(slide.shapes), key=lambda shape: shape != title):
        if getattr(shape, "has_table", False):
            read.tables.append(_rows_of(shape.table))
            read.lines.append(tables.as_text(read.tables[-1]))
        elif getattr(shape, "has_chart", False):
            _read_chart(shape.chart, read)
        else:
            read.lines.append(_text_in(shape.element))
    # python-pptx lists no shape that has a second form for older programs, such as one with an equation.
    read.lines += map(_text_in, slide.element.iterfind(".//{*}spTree/{*}AlternateContent/{*}Choice"))
    read.lines += _read_related_parts(slide)
    if slide.has_notes_slide and slide.notes_slide.notes_placeholder is not None:
        notes = _text_in(slide.notes_slide.notes_placeholder.element)
        if notes.strip():
            read.lines.append(_("[Speaker's notes: %(text)s]", text=notes))
    return read


def _shapes_in(shapes: Any) -> Iterator[Any]:
    """Yields the shapes from top to bottom, and those of a group together."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes_in(shape.shapes)
        else:
            yield shape


def _text_in(element: Any) -> str:
    paragraphs = ("".join(map(_text_of_run, each.iter(f"{_A}t", f"{_A}br"))) for each in element.iter(f"{_A}p"))
    return "\n".join(filter(str.strip, paragraphs))


def _text_of_run(element: Any) -> str:
    if element.tag == f"{_A}br":
        return "\n"
    text: str = element.text or ""
    look = element.getparent().find(f"{_A}rPr")
    if look is None:
        return text
    if float(look.get("baseline", "0").rstrip("%")) > 0:
        text = as_raised(text)
    if look.get("strike", "noStrike") != "noStrike":
        text = as_struck_out(text)
    return text


def _rows_of(table: Any) -> Rows:
    cells = []
    for number, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            if not cell.is_spanned:
                cells.append(Cell(_text_in(cell._tc), number, column, rows=cell.span_height))
    return tables.lay_out(cells)


def _read_chart(chart: Any, read: _Slide) -> None:
    if chart.has_title:
        read.lines.append(_text_in(chart.chart_title.element))
    try:
        plots = list(chart.plots)
    except ValueError:  # python-pptx does not know this kind of chart.
        read.has_pictures = True
        return
    for plot in plots:
        rows = [["", *(" ".join(labels) for labels in plot.categories.flattened_labels)]]
        for series in plot.series:
            rows.append([series.name, *("" if value is None else f"{value:.15g}" for value in series.values)])
        read.lines.append(tables.as_text(rows))


def _read_related_parts(slide: Any) -> Iterator[str]:
    """Yields the words of the slide's SmartArt and its comments, which python-pptx leaves as XML."""
    for relation in slide.part.rels.values():
        is_diagram = relation.reltype == RELATIONSHIP_TYPE.DIAGRAM_DATA
        if not (is_diagram or relation.reltype.endswith("/comments")):
            continue
        root = etree.fromstring(relation.target_part.blob, etree.XMLParser(resolve_entities=False))
        if is_diagram:
            yield _text_in(root)
        else:
            yield from (as_comment(each.findtext("{*}text") or _text_in(each), "") for each in root.iter("{*}cm"))
