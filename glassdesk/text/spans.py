"""Replaces or blanks stretches of a text."""

from collections.abc import Iterable

Span = tuple[int, int]
# An edit says where a piece of the text begins and ends, and what stands there instead.
Edit = tuple[int, int, str]

BLANK = "\0"


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Makes these edits, which come in their order."""
    pieces = []
    position = 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def blank_spans(text: str, spans: Iterable[Span]) -> str:
    """Blanks these spans, which come in their order, and leaves every other character where it was."""
    return splice(text, ((start, end, BLANK * (end - start)) for start, end in spans))
