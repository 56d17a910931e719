"""Makes a document's pages of its text, and counts pages off where the file has none of its own."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents.document import Document
from glassdesk.features.uploads.jobs.tables.grid import Grid

MAX_PAGES = 5000
MAX_CHARACTERS = 15_000_000
# A page that is counted off has about so many characters.
PAGE_LENGTH = 3000


def read_text(text: str) -> Document:
    """Reads plain text, in which a form feed begins a page."""
    return paginate(re.sub(r"\r\n?", "\n", text).split("\f"), is_paged=False)


def paginate(texts: list[str], is_paged: bool, notes: Sequence[str] = (), grids: Sequence[Grid] = ()) -> Document:
    """Makes a page of each text. Unless they are the file's own pages, a long one becomes several."""
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise too_long()
    texts = [unicodedata.normalize("NFC", as_storable(text)).strip() for text in texts]
    if not any(texts):
        raise Invalid(_("It has no text."))
    if is_paged:
        return Document(texts, list(notes), list(grids))
    pages = [page for text in texts for page in _count_off_pages(text)]
    if len(pages) > len(texts):
        counted = _("It has no fixed pages, so one was counted for about every %(n)d characters.", n=PAGE_LENGTH)
        notes = [*notes, counted]
    return Document(pages, list(notes), list(grids))


def _count_off_pages(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PAGE_LENGTH * 1.5:
        end = _find_page_end(text, start)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _find_page_end(text: str, start: int) -> int:
    """Ends a page at the last line break in its second half, or else at the last space there."""
    for gap in "\n ":
        end = text.rfind(gap, start + PAGE_LENGTH // 2, start + PAGE_LENGTH)
        if end > 0:
            return end
    return start + PAGE_LENGTH


def too_long() -> TooLarge:
    return TooLarge(_("It has more than 5,000 pages, or 15 million characters: split it."))
