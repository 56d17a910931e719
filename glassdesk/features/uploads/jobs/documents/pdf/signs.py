"""Asks PDFium for the signs of a page's text, and for where each stands."""

import ctypes
import math
from typing import Any

from pypdfium2 import raw

from glassdesk.features.uploads.jobs.documents.pdf.words import Box

# PDFium puts this sign for the hyphen of a word that goes on in the next line.
HYPHEN = "\ufffe"


class Signs:
    """The text has one character for each sign, so that a place in it finds a box."""

    def __init__(self, pdf_page: Any) -> None:
        self._page = pdf_page.get_textpage()
        self._handle = self._page.raw
        self._numbers = [ctypes.c_double() for _side in range(4)]
        self._rect = raw.FS_RECTF()
        self.text = self._read_text()
        self._turns = self._count_turns()

    def upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        """Turns a rectangle of the file, so that the page's text runs from left to right."""
        for _turn in range(self._turns):
            left, bottom, right, top = -top, left, -bottom, right
        return Box(left, -top, right, -bottom)

    def box_of(self, place: int) -> Box:
        """Returns the room that a sign takes, which is as high as its line."""
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, place, rect)
        return self.upright(rect.left, rect.bottom, rect.right, rect.top)

    def ink_of(self, place: int) -> Box:
        left, right, bottom, top = self._numbers
        raw.FPDFText_GetCharBox(self._handle, place, left, right, bottom, top)
        return self.upright(left.value, bottom.value, right.value, top.value)

    def baseline_of(self, place: int) -> float:
        x, y = self._numbers[:2]
        raw.FPDFText_GetCharOrigin(self._handle, place, x, y)
        return self.upright(x.value, y.value, x.value, y.value).top

    def list_runs(self) -> list[Box]:
        """Returns a box for each piece of a line that was written in one go."""
        return [self.upright(*self._page.get_rect(place)) for place in range(self._page.count_rects())]

    def find_on(self, rule: Box) -> int | None:
        """Returns the place of a sign near the middle of a line that runs across the page."""
        if rule.height > rule.right - rule.left:
            return None
        x, y = (rule.left + rule.right) / 2, -rule.middle
        for _turn in range(self._turns):
            x, y = y, -x
        place: int = raw.FPDFText_GetCharIndexAtPos(self._handle, x, y, 6, 6)
        return place if place >= 0 else None

    def _read_text(self) -> str:
        count = self._page.count_chars()
        text: str = self._page.get_text_range() if count else ""
        if len(text) == count:
            return text
        codes = (raw.FPDFText_GetUnicode(self._handle, place) for place in range(count))
        return "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes).replace("\x02", HYPHEN)

    def _count_turns(self) -> int:
        """Counts the quarter turns by which most of the text is turned, as that of a wide table often is."""
        places = range(0, len(self.text), len(self.text) // 9 + 1)
        angles = [raw.FPDFText_GetCharAngle(self._handle, place) for place in places if self.text[place].strip()]
        turns = [round(angle / (math.pi / 2)) % 4 for angle in angles]
        return max(turns, key=turns.count, default=0)
