"""Writes the tree of a Markdown text into a Word document. Its words only ever become text."""

import re
from dataclasses import dataclass, replace
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, Twips

from glassdesk.features.reports.jobs.report_tables import Node
from glassdesk.features.reports.jobs.word_styles import (
    CODE_FONT,
    INDENT,
    LIST_LEVELS,
    add_missing_styles,
    add_numbering,
    make_element,
)

_SIDES = {"left": WD_ALIGN_PARAGRAPH.LEFT, "center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}
# XML cannot hold these, but for the last. That is the tree's mark for a line's end, which would spoil a copied id.
_UNWANTED_SIGNS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff\u200b]")


@dataclass(frozen=True)
class _Look:
    """A look is what the nodes around a text make of it."""

    style: str | None = None
    list_depth: int = 0
    bold: bool = False
    italic: bool = False
    strike: bool = False
    font: str | None = None
    size: int | None = None
    link: Any = None


class WordWriter:
    def __init__(self, document: Any) -> None:
        add_missing_styles(document)
        self._document = document
        self._style_ids = {style.name: style.style_id for style in document.styles}
        section = document.sections[0]
        margins = (section.left_margin or 0) + (section.right_margin or 0)
        self._width = (section.page_width or Mm(160)) - margins
        self._height = (section.page_height or Mm(240)) - abs(section.top_margin or 0) - abs(section.bottom_margin or 0)
        # Text goes into this paragraph. If there is none, the next text begins one.
        self._paragraph: Any = None
        self._bullets: int | None = None

    def write(self, tree: list[Any]) -> None:
        self._write(tree, _Look())

    def _write(self, node: Any, look: _Look) -> None:
        if isinstance(node, str):
            self._write_text(node, look)
        elif isinstance(node, list):
            for inner in node:
                self._write(inner, look)
        else:
            self._write_node(node, look)

    def _write_node(self, node: Node, look: _Look) -> None:
        children = node.get("children", [])
        match node["type"]:
            case "paragraph":
                self._write_block(children, look)
            case "heading":
                self._write_block(children, replace(look, style=f"Heading {node['level']}"))
            case "blockquote":
                self._write_block(children, replace(look, style="Quote"))
            case "bullet_list" | "ordered_list":
                self._write_list(node, look)
            case "table":
                self._write_table(node)
            case "chart":
                self._write_chart(node)
            case "hr":
                self._write_rule()
            case _:
                self._write_inline(node, look)

    def _write_inline(self, node: Node, look: _Look) -> None:
        children = node.get("children", [])
        match node["type"]:
            case "strong":
                self._write(children, replace(look, bold=True))
            case "em":
                self._write(children, replace(look, italic=True))
            case "s":
                self._write(children, replace(look, strike=True))
            case "link":
                self._write_link(node, look)
            case "break":
                self._write_text("\n", look)
            case "code" if node["block"]:
                self._write_block(node["written"], replace(look, font=CODE_FONT))
            case "code":
                self._write_text(node["written"], replace(look, font=CODE_FONT))
            case _:
                self._write(children, look)

    def _write_block(self, content: Any, look: _Look) -> None:
        """Writes a paragraph of its own. The first in a list's item goes beside the item's mark."""
        if self._paragraph is not None and self._paragraph.text:
            self._paragraph = None
        self._write(content, look)
        self._paragraph = None

    def _get_paragraph(self, look: _Look) -> Any:
        if self._paragraph is None:
            self._paragraph = self._document.add_paragraph()
            # python-docx would search all the styles for each paragraph.
            self._paragraph._p.style = self._style_ids.get(look.style)
            if look.list_depth:
                self._paragraph.paragraph_format.left_indent = Twips(INDENT * look.list_depth)
        return self._paragraph

    def _write_text(self, text: str, look: _Look) -> None:
        if not text:
            return
        run = self._get_paragraph(look).add_run(as_word_text(text))
        settings = {
            "bold": look.bold,
            "italic": look.italic,
            "strike": look.strike,
            "size": look.size,
            "name": look.font,
        }
        for name, value in settings.items():
            if value:  # Otherwise the style decides.
                setattr(run.font, name, value)
        if look.link is not None:
            run.element.style = self._style_ids["Hyperlink"]
            look.link.append(run.element)

    def _write_link(self, node: Node, look: _Look) -> None:
        link = make_element("hyperlink")
        link.set(qn("r:id"), self._document.part.relate_to(node["url"], RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        self._get_paragraph(look)._p.append(link)
        self._write(node["children"], replace(look, link=link))

    def _write_list(self, node: Node, look: _Look) -> None:
        """Writes a list that Word numbers. Where the written numbers skip one, the count starts anew."""
        inner = replace(look, style="List Paragraph", list_depth=min(look.list_depth + 1, LIST_LEVELS))
        if self._bullets is None:
            self._bullets = add_numbering(self._document, None)
        marks = self._bullets
        next_number = None
        for number, item in zip(node["numbers"], node["items"], strict=True):
            if node["type"] == "ordered_list" and number != next_number:
                marks = add_numbering(self._document, number)
            next_number = number + 1
            self._paragraph = None
            numbering = self._get_paragraph(inner)._p.get_or_add_pPr().get_or_add_numPr()
            numbering.get_or_add_ilvl().val = inner.list_depth - 1
            numbering.get_or_add_numId().val = marks
            self._write(item, inner)
        self._paragraph = None

    def _write_table(self, node: Node) -> None:
        self._write_block(node["title"], _Look(style="Caption"))
        table = self._document.add_table(0, len(node["widths"]), "Table Grid")
        for column, share in zip(table.columns, node["widths"], strict=True):
            column.width = Emu(self._width * share // sum(node["widths"]))
        for line, contents in enumerate(node["rows"]):
            row = table.add_row()
            if line == 0:  # The header is repeated on each page.
                row._tr.get_or_add_trPr().append(make_element("tblHeader"))
            look = _Look(bold=line == 0, size=Pt(node["size"]))
            for cell, content, side in zip(row.cells, contents, node["aligns"], strict=True):
                self._paragraph = cell.paragraphs[0]
                self._paragraph.alignment = _SIDES[side]
                self._write(content, look)
        # Word would join two tables that have no paragraph between them.
        self._document.add_paragraph()
        self._paragraph = None

    def _write_chart(self, node: Node) -> None:
        self._paragraph = None
        picture = self._document.add_picture(node["file"], width=Emu(self._width))
        if picture.height > self._height:
            picture.width = Emu(picture.width * self._height // picture.height)
            picture.height = Emu(self._height)
        picture._inline.docPr.set("descr", as_word_text(node["title"]))

    def _write_rule(self) -> None:
        line = make_element("bottom", val="single", sz=4, color="auto")
        self._document.add_paragraph()._p.get_or_add_pPr().append(make_element("pBdr", line))
        self._paragraph = None


def as_word_text(text: str) -> str:
    return _UNWANTED_SIGNS.sub("", text)
