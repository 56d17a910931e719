"""Finds the raised digits and the struck-out text on a page. In plain text, either would join the figure beside it."""

import re
from collections.abc import Iterator

from glassdesk.features.uploads.jobs.documents.document import as_raised
from glassdesk.features.uploads.jobs.documents.pdf.signs import Signs
from glassdesk.features.uploads.jobs.documents.pdf.words import Box

_DIGITS = re.compile(r"[0-9]+")


def spell_raised_digits(signs: Signs) -> str:
    """Returns the text with its raised digits spelt as such. Each sign keeps its place."""
    text = list(signs.text)
    for match in _DIGITS.finditer(signs.text):
        raised = _find_raised(signs, *match.span())
        if raised:
            text[raised.start : raised.stop] = as_raised(signs.text[raised.start : raised.stop])
            # PDFium may take the step up, or down again, for a new line.
            for gap in (raised.start - 2, raised.stop):
                if gap > 0 and signs.text.startswith("\r\n", gap) and _is_one_line(signs, gap - 1, gap + 2):
                    text[gap : gap + 2] = "  "
    return "".join(text)


def _find_raised(signs: Signs, start: int, end: int) -> range:
    """Returns the places of those digits in a run of them that are raised: all, the last ones or the first ones."""
    before = start - 1
    while before > max(start - 3, 0) and signs.text[before].isspace():
        before -= 1
    if before >= 0 and _is_raised(signs, start, before) and _is_one_line(signs, before, start):
        return range(start, end)
    last = end - 1
    if last > start and _is_raised(signs, last, start):
        return range(next(place for place in range(start + 1, end) if _is_raised(signs, place, start)), end)
    if last > start and _is_raised(signs, start, last):
        return range(start, max(place for place in range(start, last) if _is_raised(signs, place, last)) + 1)
    return range(0)


def _is_raised(signs: Signs, place: int, other: int) -> bool:
    """Says whether a digit is small, and stands clear above the baseline of another sign."""
    digit = signs.ink_of(place)
    rise = signs.baseline_of(other) - digit.bottom
    if not 0.25 * digit.height < rise < 2 * digit.height or signs.text[other].isspace():
        return False
    return digit.height < 0.7 * signs.box_of(other).height


def _is_one_line(signs: Signs, place: int, following: int) -> bool:
    if following >= len(signs.text):
        return False
    first, second = signs.box_of(place), signs.box_of(following)
    height = max(first.height, second.height)
    return abs(second.left - first.right) < 0.4 * height and abs(second.middle - first.middle) < 0.7 * height


def find_struck_out(signs: Signs, rules: list[Box]) -> Iterator[range]:
    """Yields the places of each stretch of text that a line runs through, from end to end."""
    for rule in rules:
        found = signs.find_on(rule)
        if found is None or not _runs_through(rule, signs, found):
            continue
        start = end = found
        while start > 0 and _runs_through(rule, signs, start - 1):
            start -= 1
        while end + 1 < len(signs.text) and _runs_through(rule, signs, end + 1):
            end += 1
        first, last = signs.box_of(start), signs.box_of(end)
        if first.left - rule.left < first.height and rule.right - last.right < last.height:
            stretch = signs.text[start : end + 1]
            yield range(end + 1 - len(stretch.lstrip()), start + len(stretch.rstrip()))


def _runs_through(rule: Box, signs: Signs, place: int) -> bool:
    box = signs.box_of(place)
    is_within = rule.left <= (box.left + box.right) / 2 <= rule.right
    if signs.text[place] == " ":
        return is_within
    return is_within and 0.12 * box.height < signs.baseline_of(place) - rule.middle < 0.45 * box.height
