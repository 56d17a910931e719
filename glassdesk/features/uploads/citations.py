"""Checks the page that a model gives for each of its notes. A small model gives the wrong one, or none."""

import re
import unicodedata
from collections.abc import Mapping

_CITED = re.compile(r"(?i) ?(?:\((?:p\.|page) ?(\d{1,6})\)|\bon page (\d{1,6})\b)")
_BETWEEN_POINTS = re.compile(r"(\n|(?<=\D[.!?]) (?=[A-Z])|(?<=。)(?![ (]))")
_LIST_MARK = re.compile(r"^\W*\d+[.)] ")


def span_of(first: int, last: int) -> str:
    return f"pp. {first}-{last}" if last > first else f"p. {first}"


def checked(notes: str, pages: Mapping[int, str]) -> str:
    """`pages` are those that the notes are on."""
    figures = {number: figures_in(page) for number, page in pages.items()}
    return "".join(_checked(each, figures) if each.strip() else each for each in _BETWEEN_POINTS.split(notes))


def _checked(note: str, figures: Mapping[int, set[str]]) -> str:
    """A page that the model was not shown becomes the range that it was."""
    point, cited = _CITED.sub("", note), list(map(_page_in, _CITED.finditer(note)))
    if len(cited) < 2 and (page := _only_page_with(figures_in(_LIST_MARK.sub("", point)), figures)):
        return note if cited == [page] else f"{point} (p. {page})"
    span = span_of(min(figures), max(figures))
    return _CITED.sub(lambda found: found[0] if _page_in(found) in figures else f" ({span})", note)


def _page_in(citation: re.Match[str]) -> int:
    return int(citation[1] or citation[2])


def _only_page_with(wanted: set[str], figures: Mapping[int, set[str]]) -> int | None:
    """One digit alone could be anything."""
    pages = [number for number, held in figures.items() if wanted <= held]
    return pages[0] if len(pages) == 1 and sum(map(len, wanted)) > 1 else None


def figures_in(text: str) -> set[str]:
    return {re.sub("[.,]", "", each) for each in re.findall(r"\d+(?:[.,]\d+)*", unicodedata.normalize("NFKC", text))}
