"""Gives a Word document the styles and list numbers that its letterhead lacks. Word saves only those that were used."""

from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.parts.numbering import NumberingPart
from docx.shared import Pt, RGBColor

LIST_LEVELS = 9
# Each level of a list is indented by so many twentieths of a point.
INDENT = 425
CODE_FONT = "Consolas"

_HEADING_SIZES = (16, 13, 12, 11, 11, 11)


def add_missing_styles(document: Any) -> None:
    styles = document.styles
    for level, size in enumerate(_HEADING_SIZES, 1):
        if f"Heading {level}" not in styles:
            heading = _add_heading_style(styles, f"Heading {level}")
            heading.font.size = Pt(size)
            heading.element.get_or_add_pPr().append(make_element("outlineLvl", val=level - 1))
    if "Caption" not in styles:
        _add_heading_style(styles, "Caption")
    if "Quote" not in styles:
        quote = _add_paragraph_style(styles, "Quote")
        quote.font.italic = True
        quote.paragraph_format.left_indent = Pt(24)
    if "List Paragraph" not in styles:
        _add_paragraph_style(styles, "List Paragraph").paragraph_format.space_after = Pt(3)
    if "Hyperlink" not in styles:
        link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True)
        link.font.underline = True
        link.font.color.rgb = RGBColor(0x05, 0x63, 0xC1)
    if "Table Grid" not in styles:
        _add_table_style(styles, "Table Grid")


def add_numbering(document: Any, start: int | None) -> int:
    """Defines the marks of one list, and returns their id. Without a first number, they are bullets."""
    numbering = _get_numbering(document)
    id = 1 + max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")), default=0)
    definition = make_element("abstractNum", abstractNumId=id)
    for level in range(LIST_LEVELS):
        kind, mark = ("bullet", "•") if start is None else ("decimal", f"%{level + 1}.")
        indent = make_element("ind", left=INDENT * (level + 1), hanging=INDENT)
        parts = [make_element("start", val=start or 0), make_element("numFmt", val=kind)]
        parts += [make_element("lvlText", val=mark), make_element("pPr", indent)]
        definition.append(make_element("lvl", *parts, ilvl=level))
    numbering.insert_element_before(definition, "w:num", "w:numIdMacAtCleanup")
    return int(numbering.add_num(id).numId)


def make_element(tag: str, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    element.extend(children)
    return element


def _get_numbering(document: Any) -> Any:
    """Returns the document's definitions of lists. python-docx cannot add their part to a document that has none."""
    try:
        part = document.part.part_related_by(RELATIONSHIP_TYPE.NUMBERING)
    except KeyError:
        name = PackURI("/word/numbering.xml")
        part = NumberingPart(name, CONTENT_TYPE.WML_NUMBERING, make_element("numbering"), document.part.package)
        document.part.relate_to(part, RELATIONSHIP_TYPE.NUMBERING)
    return part.element


def _add_paragraph_style(styles: Any, name: str) -> Any:
    style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=True)
    style.base_style = styles.default(WD_STYLE_TYPE.PARAGRAPH)
    return style


def _add_heading_style(styles: Any, name: str) -> Any:
    style = _add_paragraph_style(styles, name)
    style.font.bold = True
    style.paragraph_format.keep_with_next = True
    style.paragraph_format.space_before = Pt(12)
    style.paragraph_format.space_after = Pt(4)
    return style


def _add_table_style(styles: Any, name: str) -> None:
    style = styles.add_style(name, WD_STYLE_TYPE.TABLE, builtin=True)
    style.paragraph_format.space_after = Pt(0)
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    borders = make_element("tblBorders", *(make_element(side, val="single", sz=4, color="auto") for side in sides))
    margins = make_element("tblCellMar", *(make_element(side, w=108, type="dxa") for side in ("left", "right")))
    style.element.append(make_element("tblPr", borders, margins))
