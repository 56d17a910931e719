"""Rewrites a DOCX, so that its plain text says what a reader of its pages sees.

docx2python drops the look of text, and would join a raised or struck-out figure to the one beside it.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lxml import etree

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents.document import as_comment, as_raised, as_struck_out
from glassdesk.features.uploads.jobs.documents.word import markup, numbering
from glassdesk.features.uploads.jobs.documents.word.markup import Styles, W, remove_all, value_of

# This sign, of Unicode's private use area, carries a page break through the reader.
PAGE_BREAK = "\ue000"

_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_GRAPHIC = "{http://schemas.openxmlformats.org/drawingml/2006/main}graphicData"
_BODY = re.compile(r"word/document\d*\.xml")
_OTHER_TEXT = re.compile(r"word/(?:(?:header|footer)\d*|footnotes|endnotes|comments)\.xml")
_REMARKS = ("footnote", "endnote", "comment")
_LOOK_NAMES = ("vanish", "vertAlign", "strike", "dstrike")
_LOOKS = [W + name for name in (*_LOOK_NAMES, "rStyle")]
_ON = ("true", "1", "on")
# These are the boxes and ticks of the font Wingdings.
_SYMBOLS = {"F0A8": "☐", "F06F": "☐", "F0FD": "☒", "F0FE": "☒", "F078": "☒", "F0FC": "✓", "F0FB": "✗"}


@dataclass
class Prepared:
    file: io.BytesIO = field(default_factory=io.BytesIO)
    notes: list[str] = field(default_factory=list)
    is_paged: bool = False  # if Word has noted where it broke the pages


def prepare(path: Path) -> Prepared:
    prepared = Prepared()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(prepared.file, "w") as copy:
        names = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]
        roots = {name: markup.parse(archive.read(name)) for name in names if _is_needed(name)}
        (body,) = (root for name, root in roots.items() if _BODY.fullmatch(name))
        empty = etree.Element("empty")
        styles = Styles(roots.get("word/styles.xml", empty))
        for name, root in roots.items():
            if root is body or _OTHER_TEXT.fullmatch(name):
                prepared.notes += _keep_what_is_shown(root, styles)
        numbering.write_numbers(body, roots.get("word/numbering.xml", empty), styles)
        _place_remarks(body, {kind: roots.get(f"word/{kind}s.xml", empty) for kind in _REMARKS})
        prepared.is_paged = _mark_page_breaks(body)
        for name in names:
            copy.writestr(name, etree.tostring(roots[name]) if name in roots else archive.read(name))
    prepared.notes = list(dict.fromkeys(prepared.notes))
    return prepared


def _is_needed(name: str) -> bool:
    holds_text = bool(_BODY.fullmatch(name) or _OTHER_TEXT.fullmatch(name))
    return holds_text or name in ("word/styles.xml", "word/numbering.xml")


def _keep_what_is_shown(root: Any, styles: Styles) -> list[str]:
    """Drops what the page does not show, spells out the look of the rest, and returns the notes on that."""
    notes = []
    remove_all(root.iter(_FALLBACK))  # Beside each text box, Word stores its text again.
    for prompt in root.findall(f".//{W}sdtPr/{W}showingPlcHdr"):
        remove_all(prompt.getparent().getparent().iter(f"{W}t"))  # It says "Click here to enter text".
    if _accept_changes(root):
        notes.append(_("It has tracked changes, and was read as if they were all accepted."))
    if _spell_out_runs(root, styles):
        notes.append(_("Its hidden text was not read."))
    if _drop_graphics(root) and root.tag == f"{W}document":
        notes.append(_("Its pictures, charts and embedded files were not read."))
    return notes


def _accept_changes(root: Any) -> bool:
    has_changes = next(root.iter(f"{W}ins", f"{W}del", f"{W}moveFrom"), None) is not None
    remove_all(mark.getparent().getparent() for mark in root.findall(f".//{W}trPr/{W}del"))
    struck = [mark.getparent().getparent().getparent() for mark in root.findall(f".//{W}pPr/{W}rPr/{W}del")]
    remove_all(root.iter(f"{W}del", f"{W}moveFrom", f"{W}pPrChange", f"{W}rPrChange"))
    # A deleted item of a list must not take a number.
    remove_all(each for each in struck if each.getparent().tag != f"{W}tc" and not markup.text_in(each))
    return has_changes


def _spell_out_runs(root: Any, styles: Styles) -> bool:
    """Spells out raised and struck-out text, and drops what is hidden. It says whether any was."""
    for hyphen in root.iter(f"{W}noBreakHyphen"):
        markup.make_text(hyphen, "-")
    for symbol in root.iter(f"{W}sym"):
        markup.make_text(symbol, _SYMBOLS.get(symbol.get(f"{W}char", "").upper(), "\ufffd"))
    hidden = []
    for look in root.iterfind(f".//{W}r/{W}rPr"):
        if next(look.iterchildren(*_LOOKS), None) is None:
            continue
        run = look.getparent()
        style = value_of(look, "rStyle")
        has = {name: styles.look_up(run, style, f"rPr/{name}") for name in _LOOK_NAMES}
        for text in run.iterfind(f"{W}t"):
            if has["vanish"] in _ON:
                hidden.append(text)
            if has["vertAlign"] == "superscript":
                text.text = as_raised(text.text or "")
            if has["strike"] in _ON or has["dstrike"] in _ON:
                text.text = as_struck_out(text.text or "")
    return remove_all(hidden) > 0


def _drop_graphics(root: Any) -> bool:
    """Drops each picture, chart and embedded file, but no text box. It says whether there were any."""
    remove_all(root.iter("{*}docPr"))
    graphics = [each for each in root.iter(_GRAPHIC) if not each.get("uri", "").endswith(("Shape", "Group", "Canvas"))]
    graphics += root.iter("{*}blip", "{*}imagedata", f"{W}altChunk")
    return remove_all(graphics) > 0


def _place_remarks(body: Any, parts: dict[str, Any]) -> None:
    """Puts each footnote, endnote and comment below the paragraph or table that refers to it, and so on its page."""
    last_below: dict[Any, Any] = {}
    for kind, part in parts.items():
        remarks = {each.get(f"{W}id"): each for each in part.iter(W + kind)}
        for number, reference in enumerate(list(body.iter(f"{W}{kind}Reference")), 1):
            remark = remarks.get(reference.get(f"{W}id"))
            if remark is None:
                continue
            if kind == "comment":
                text = as_comment(markup.text_in(remark), remark.get(f"{W}author", ""))
            else:
                mark = as_raised(str(number) if kind == "footnote" else f"({number})")
                markup.make_text(reference, mark)
                text = f"{mark} {markup.text_in(remark)}"
            *_inner, block = reference.iterancestors(f"{W}p", f"{W}tbl")
            paragraph = body.makeelement(f"{W}p", nsmap=body.nsmap)
            paragraph.append(markup.make_run(text))
            last_below.get(block, block).addnext(paragraph)
            last_below[block] = paragraph
    remove_all(body.iter(f"{W}commentRangeStart", f"{W}commentRangeEnd"))


def _mark_page_breaks(body: Any) -> bool:
    """Puts a sign where each page begins, and says whether Word has noted where it broke the pages."""
    noted = list(body.iter(f"{W}lastRenderedPageBreak"))
    typed = [element for element in body.iter(f"{W}br") if element.get(f"{W}type") == "page"]
    broken_rows = set()
    for element in noted + typed:
        row = next(element.iterancestors(f"{W}tr"), None)
        if row is None or row not in broken_rows:  # Word notes the break in each cell of a row.
            markup.make_text(element, PAGE_BREAK)
        broken_rows.add(row)
    return bool(noted)
