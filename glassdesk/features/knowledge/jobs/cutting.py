"""Cuts a page into passages. A passage is a paragraph if it can be, since a paragraph keeps to one subject."""

import re
from collections.abc import Iterator

# Both lengths are in bytes of UTF-8, since a Chinese or Japanese letter says about as much as three Latin ones.
LONGEST = 1200
# A shorter paragraph, such as a heading or an item of a list, is joined with the next.
SHORTEST = 150

_BETWEEN_PARAGRAPHS = re.compile(r"\n[^\S\n]*\n\s*")
# A long paragraph is cut at the first of these that it has. The last leaves a card's number in one piece.
_GAPS = [
    re.compile(r"(?<=[.!?。！？])[^\S\n]*\n"),
    re.compile(r"(?<=[.!?])\s|(?<=[。！？])"),
    re.compile(r"\n"),
    re.compile(r"(?<![\d:=])\s"),
]
# A key that was cut in two would not be known for one, and so would not be masked.
_KEY = re.compile(r"-----BEGIN [A-Z ]{1,40}-----.{0,10000}?-----END [A-Z ]{1,40}-----", re.DOTALL)


def cut_into_passages(page: str) -> Iterator[str]:
    """Yields the passages in their order. Together they hold all of the page's words."""
    for paragraph in _join_short(_split_paragraphs(page)):
        yield from _cut_long(paragraph)


def _split_paragraphs(page: str) -> Iterator[str]:
    start = 0
    keys = _KEY.finditer(page)
    key = next(keys, None)
    for gap in _BETWEEN_PARAGRAPHS.finditer(page):
        while key and key.end() <= gap.start():
            key = next(keys, None)
        if key is None or gap.start() < key.start():
            yield page[start : gap.start()]
            start = gap.end()
    yield page[start:]


def _join_short(paragraphs: Iterator[str]) -> Iterator[str]:
    joined = ""
    for paragraph in paragraphs:
        joined = f"{joined}\n\n{paragraph}".strip()
        if len(joined.encode()) >= SHORTEST:
            yield joined
            joined = ""
    if joined:
        yield joined


def _cut_long(paragraph: str) -> Iterator[str]:
    """Cuts a paragraph into pieces of about equal length."""
    longest = LONGEST * len(paragraph) // len(paragraph.encode())
    keys = [key.span() for key in _KEY.finditer(paragraph)]
    start = 0
    while len(paragraph) - start > longest:
        left = len(paragraph) - start
        pieces = left // longest + 1
        end = _find_gap(paragraph, start + longest // 4, start + longest, start + left // pieces)
        end = next((key_end for key_start, key_end in keys if key_start < end < key_end), end)
        piece = paragraph[start:end].strip()
        if piece:
            yield piece
        start = end
    rest = paragraph[start:].strip()
    if rest:
        yield rest


def _find_gap(text: str, earliest: int, latest: int, ideal: int) -> int:
    for pattern in _GAPS:
        ends = [gap.end() for gap in pattern.finditer(text, earliest, latest)]
        if ends:
            return min(ends, key=lambda end: abs(end - ideal))
    return latest
