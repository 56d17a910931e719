"""Reads a PDF page by page, and notes whatever it could not read."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pypdfium2

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents import tables
from glassdesk.features.uploads.jobs.documents.document import Document
from glassdesk.features.uploads.jobs.documents.pages import MAX_PAGES, paginate, too_long
from glassdesk.features.uploads.jobs.documents.pdf import ocr
from glassdesk.features.uploads.jobs.documents.pdf.aligned_tables import find_aligned_tables
from glassdesk.features.uploads.jobs.documents.pdf.long_tables import LongTables, PageFacts, without_running_lines
from glassdesk.features.uploads.jobs.documents.pdf.page import Page
from glassdesk.features.uploads.jobs.documents.pdf.page_table import PageTable
from glassdesk.features.uploads.jobs.documents.pdf.ruled_tables import find_ruled_tables
from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Word, box_around, lines_of, share_line, text_of
from glassdesk.features.uploads.jobs.tables.grid import join_numbers

# A scan may have a stamp or a page number as real text, of up to so many characters.
STAMP_LENGTH = 200
# A picture that covers less of its page is taken for a logo.
LARGE_PICTURE = 0.15
# Shapes with so many points may be letters that were turned into outlines.
OUTLINED_POINTS = 200

# A font that does not say which letters it draws gives such signs.
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path, deadline: float) -> Document:
    """Reads a PDF. Past the deadline, which is on the monotonic clock, it reads no more scans or tables."""
    try:
        with pypdfium2.PdfDocument(path) as pdf:
            if len(pdf) > MAX_PAGES:
                raise too_long()
            pdf.init_forms()
            return _Reader(pdf, deadline).read()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Invalid(_("It is protected by a password: save a copy without one.")) from None
        raise Invalid(_("It is damaged, or not a PDF: export it again.")) from None


@dataclass
class _Reader:
    pdf: Any
    deadline: float
    texts: list[str] = field(default_factory=list)
    long_tables: LongTables = field(default_factory=LongTables)
    # These list pages by their numbers.
    scanned: list[int] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    with_pictures: list[int] = field(default_factory=list)
    unsearched: list[int] = field(default_factory=list)

    def read(self) -> Document:
        for number, pdf_page in enumerate(self.pdf, 1):
            page = Page(pdf_page)
            self.texts.append("\n".join([self._read_page(page, number), *page.read_comments()]))
            pdf_page.close()
        notes = list(self._write_notes())
        has_text = any(text.strip() for number, text in enumerate(self.texts, 1) if number not in self.unread)
        if notes and not has_text:
            raise Invalid(" ".join(notes))
        return paginate(self.texts, is_paged=True, notes=notes, grids=self.long_tables.as_grids())

    def _read_page(self, page: Page, number: int) -> str:
        fields = page.read_fields(self.pdf.formenv)
        is_late = time.monotonic() > self.deadline
        if not fields and _may_be_scan(page):
            if is_late or not ocr.is_installed():
                self.unread.append(number)
                return page.text
            text = self._read_scan(page, number)
            if text:
                return text
        if page.drawings.share_of_pictures > LARGE_PICTURE:
            self.with_pictures.append(number)
        if not (fields or page.has_columns()):
            return page.text
        if is_late and not fields:
            self.unsearched.append(number)
            return page.text
        words = page.read_words()
        if fields:
            words = _in_reading_order(words + fields)
        found = self._find_tables(words, page.rules, number, page.box)
        return _write_text(words, found) if found or fields else page.text

    def _read_scan(self, page: Page, number: int) -> str:
        """Returns the text of a scan, or nothing if OCR finds no more on the page than its real text."""
        words, box = ocr.read_scan(page.pdf_page)
        real_text = "".join(page.text.split())
        if all("".join(word.text.split()) in real_text for word in words):
            return ""
        self.scanned.append(number)
        words = _in_reading_order(words)
        text = _write_text(words, self._find_tables(words, [], number, box))
        return _("[Read by OCR, so letters and figures may be wrong.]") + "\n" + text

    def _find_tables(self, words: list[Word], rules: list[Box], number: int, box: Box) -> list[PageTable]:
        neighbour = " ".join(self._read_neighbour().replace("|", " ").split())
        parts = list(find_ruled_tables(words, rules))
        lines = without_running_lines(lines_of(words), box, number, neighbour)
        words = [word for line in lines for word in line]
        # A ruled row that stands alone may be the header of rows without lines.
        taken = {word for part in parts if part.is_whole for word in part.words}
        aligned = list(find_aligned_tables([word for word in words if word not in taken]))
        in_aligned = {word for part in aligned if part.is_whole for word in part.words}
        parts = [part for part in parts if part.is_whole or in_aligned.isdisjoint(part.words)]
        taken = {word for part in parts for word in part.words}
        parts += [part for part in aligned if part.is_whole or taken.isdisjoint(part.words)]
        new_lines = [box_around(line) for line in lines if text_of(line) not in neighbour]
        return self.long_tables.add(parts, PageFacts(number, box, number in self.scanned, new_lines))

    def _read_neighbour(self) -> str:
        """Returns the text of the page before, which shows the running head. For the first, it is the second's."""
        if self.texts:
            return self.texts[-1]
        if len(self.pdf) < 2:
            return ""
        with closing(self.pdf[1]) as second:
            return str(second.get_textpage().get_text_range())

    def _write_notes(self) -> Iterator[str]:
        if self.scanned:
            pages = join_numbers(self.scanned)
            yield _("Read by OCR, so letters and figures may be wrong: page %(pages)s.", pages=pages)
        if self.unread:
            yield _("These pages are only pictures, and could not be read: %(pages)s.", pages=join_numbers(self.unread))
            if ocr.is_installed():
                yield _("There was no time for more: upload those pages as a file of their own.")
            else:
                yield _(
                    "To read scans, an admin runs this where Glassdesk is installed: %(command)s",
                    command=ocr.INSTALL_COMMAND,
                )
        if self.with_pictures:
            yield _("Pictures were not read: page %(pages)s.", pages=join_numbers(self.with_pictures))
        if self.unsearched:
            pages = join_numbers(self.unsearched)
            yield _("There was no time to look for tables on page %(pages)s, so a table may lack rows.", pages=pages)
        if self.pdf.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
            yield _("It is an XFA form, whose fields could not be read: print it to a PDF.")
        if self.pdf.count_attachments():
            yield _("The files that are attached to it were not read.")


def _may_be_scan(page: Page) -> bool:
    pictures = page.drawings.share_of_pictures
    text = page.text.strip()
    if not text:
        return pictures > 0 or page.drawings.points > OUTLINED_POINTS
    if len(_NO_LETTER.findall(text)) > len(text) / 3:
        return True
    if len(text) < 20:
        return pictures > 0.05
    return len(text) < STAMP_LENGTH and pictures > 0.5


def _in_reading_order(words: list[Word]) -> list[Word]:
    return [word for line in lines_of(words) for word in line]


def _write_text(words: list[Word], found: list[PageTable]) -> str:
    """Writes the words in their order, and each table row by row in the place of its first word."""
    table_of = {word: table for table in found for word in table.words}
    waiting = set(found)
    lines: list[str] = []
    before: Word | None = None
    for word in words:
        table = table_of.get(word)
        if table is None and before and share_line(before, word):
            lines[-1] += f" {word.text}"
        elif table is None:
            lines.append(word.text)
        elif table in waiting:
            waiting.remove(table)
            lines.append(tables.as_text(table.rows))
        before = None if table else word
    return "\n".join(lines)
