"""Checks the page that a model gives for each of its notes. A small model gives the wrong one, or none."""

import re
import unicodedata
from collections.abc import Mapping

_CITED = re.compile(r"(?i) ?(?:\((?:p\.|page) ?(\d{1,6})\)|\bon page (\d{1,6})\b)")
_BETWEEN_POINTS = re.compile(r"(\n|(?<=\D[.!?]) (?=[A-Z])|(?<=。)(?![ (]))")
_LIST_MARK = re.compile(r"^\W*\d+[.)] ")


def span_of(first: int, last: int) -> str:
    return f"pp. {first}-{last}" if last > first else f"p. {first}"


def correct_citations(notes: str, pages: Mapping[int, str]) -> str:
    """Returns the notes with their citations corrected. `pages` has the pages that they were taken on, by number."""
    figures = {number: figures_in(page) for number, page in pages.items()}
    pieces = []
    for piece in _BETWEEN_POINTS.split(notes):
        if piece.strip():
            pieces.append(_correct_note(piece, figures))
        else:
            pieces.append(piece)
    return "".join(pieces)


def _correct_note(note: str, figures: Mapping[int, set[str]]) -> str:
    """Makes a note cite the one page that has its figures.

    Failing that, a cited page that the model was not shown becomes the range of pages that it was shown.
    """
    cited = [_page_in(citation) for citation in _CITED.finditer(note)]
    if len(cited) < 2:
        point = _CITED.sub("", note)
        page = _find_only_page_with(figures_in(_LIST_MARK.sub("", point)), figures)
        if page and cited == [page]:
            return note
        if page:
            return f"{point} (p. {page})"
    span = span_of(min(figures), max(figures))
    return _CITED.sub(lambda citation: citation[0] if _page_in(citation) in figures else f" ({span})", note)


def _page_in(citation: re.Match[str]) -> int:
    return int(citation[1] or citation[2])


def _find_only_page_with(wanted: set[str], figures: Mapping[int, set[str]]) -> int | None:
    """Returns the page that has all these figures, if just one has. A single digit proves nothing."""
    pages = [number for number, on_page in figures.items() if wanted <= on_page]
    digits = sum(map(len, wanted))
    if len(pages) == 1 and digits > 1:
        return pages[0]
    return None


def figures_in(text: str) -> set[str]:
    """Returns the digits of each figure, without its decimal and thousands marks."""
    without_marks = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]", " ", text)  # NFKC would make digits of them.
    figures = re.findall(r"\d+(?:[.,]\d+)*", unicodedata.normalize("NFKC", without_marks))
    return {re.sub("[.,]", "", figure) for figure in figures}
