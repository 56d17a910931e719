"""Reads the text and the tables of HTML. It fetches nothing that the page links to."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree, html

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents import tables
from glassdesk.features.uploads.jobs.documents.document import Document, as_raised, as_struck_out, too_deep
from glassdesk.features.uploads.jobs.documents.pages import paginate
from glassdesk.features.uploads.jobs.documents.tables import Cell, Rows
from glassdesk.features.uploads.jobs.formats import decoding

_TOO_MANY_LEVELS = 400
_CONFIG = ParserConfig(css=CSS_PROFILES["strict"])
_ROWS = "./tr | ./*[not(self::table)]/tr"
_CHARSET = re.compile(rb"""(?i)<meta[^>]{0,200}charset=["']?([\w-]+)""")
_HIDDEN = re.compile(r"(?i)display\s*:\s*none")
_RAISED = re.compile(r"(?i)vertical-align\s*:\s*super")
_STRUCK = re.compile(r"(?i)line-through")


def decode(content: bytes) -> tuple[str, str]:
    """Returns the text and any doubt on its encoding. UTF-8 comes first, since an editor may have saved it so."""
    declared = _CHARSET.search(content[:4000])
    if declared:
        # Browsers read Latin-1 as Windows-1252, which has the euro sign.
        name = re.sub(r"(?i)^(?:iso-8859-1|latin1)$", "cp1252", declared[1].decode())
        for encoding in ("utf-8-sig", name):
            with suppress(UnicodeError, LookupError):
                return content.decode(encoding), ""
    return decoding.decode(content)


def read_web_page(markup: str) -> Document:
    text, document = read_markup(markup)
    return paginate([text], is_paged=False, notes=document.notes, grids=document.grids)


def read_markup(markup: str) -> tuple[str, Document]:
    """Returns the text, which may be empty, and a document that has only the tables and the notes."""
    root = _parse(markup)
    document = Document()
    if root is None:
        return "", document
    title = root.findtext("head/title") or ""
    etree.strip_elements(root, "script", "style", "template", "title", with_tail=False)
    if _drop_hidden(root):
        document.notes.append(_("Its hidden text was not read."))
    if root.find(".//img") is not None:
        document.notes.append(_("Its pictures were not read."))
    _spell_out_looks(root)
    found = [_take_table(table) for table in root.xpath("//table[not(.//table)]")]
    for element in root.iter("table", "tr", "td", "th"):
        element.tag = "div"  # A table that holds another only arranges the page.
    document.grids = tables.grids_of(found)
    return f"{title.strip()}\n{_text_in(root)}".strip(), document


def _parse(markup: str) -> Any:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    path_to_deepest = "/*" * _TOO_MANY_LEVELS
    if root is not None and root.xpath(f"boolean({path_to_deepest})"):
        raise too_deep()
    return root


def _text_in(element: Any) -> str:
    if len(element) == 0:
        return " ".join((element.text or "").split())
    lines = Inscriptis(element, _CONFIG).get_text().splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


def _drop_hidden(root: Any) -> bool:
    """Drops what the page hides, and says whether that had any text."""
    marked = root.xpath("//body//*[@hidden or @style]")
    hidden = [each for each in marked if each.get("hidden") is not None or _HIDDEN.search(each.get("style", ""))]
    has_text = any(each.text_content().strip() for each in hidden)
    for each in hidden:
        each.drop_tree()
    return has_text


def _spell_out_looks(root: Any) -> None:
    """Spells out raised and struck-out text, and what is filled in a form."""
    for element in root.xpath("//sup | //s | //del | //strike | //*[@style]"):
        style = element.get("style", "")
        if element.tag == "sup" or _RAISED.search(style):
            _change_texts(element, as_raised)
        if element.tag in ("s", "del", "strike") or _STRUCK.search(style):
            _change_texts(element, as_struck_out)
    for element in root.xpath("//select[option[@selected]]/option[not(@selected)]"):
        element.drop_tree()
    for element in root.iter("input"):
        if element.checkable:
            element.text = " ☒ " if element.checked else " ☐ "
        elif element.type not in ("hidden", "password"):
            element.text = f" {element.get('value', '')} "


def _change_texts(element: Any, change: Callable[[str], str]) -> None:
    for each in element.iter():
        each.text = each.text and change(each.text)
        if each is not element:
            each.tail = each.tail and change(each.tail)


def _take_table(table: Any) -> Rows:
    """Returns a table's rows. If it holds data, they take its place on the page as lines of text."""
    rows = tables.lay_out(_cells_of(table))
    if tables.holds_data(rows):
        for row in table.xpath(_ROWS):
            row.drop_tree()
        for line in tables.as_text(rows).splitlines():
            etree.SubElement(table, "div").text = re.sub(r"[\x00-\x1f\ufffe\uffff]", "", line)
    return rows


def _cells_of(table: Any) -> list[Cell]:
    cells = []
    free_from: dict[int, int] = {}  # By column, this has the first row that no cell from above reaches.
    rows = sorted(table.xpath(_ROWS), key=lambda row: row.getparent().tag == "tfoot")
    for number, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while free_from.get(column, 0) > number:
                column += 1
            height, width = _span_of(cell, "rowspan"), _span_of(cell, "colspan")
            tables.check_size(len(rows), column + 1)
            cell.tag, cell.tail = "div", None
            cells.append(Cell(_text_in(cell), number, column, rows=height))
            free_from.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
    return cells


def _span_of(cell: Any, attribute: str) -> int:
    span = cell.get(attribute, "").strip()[:3]
    return max(int(span), 1) if span.isdecimal() else 1
