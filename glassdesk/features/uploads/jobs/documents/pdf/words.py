"""Groups the words of a page into lines and phrases, by where they stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

# A gap of this share of a line's height is wider than a space.
COLUMN_GAP = 0.65


@dataclass(slots=True, eq=False)
class Box:
    """A box is measured in points, rightwards and downwards as the text is read."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Says whether the centre of the other box lies in this one."""
        return self.top <= other.middle < self.bottom and self.left <= (other.left + other.right) / 2 < self.right

    def overlap(self, other: "Box") -> float:
        """Measures how far the boxes overlap from left to right. It is negative by the width of a gap."""
        return min(self.right, other.right) - max(self.left, other.left)


@dataclass(slots=True, eq=False)
class Word(Box):
    text: str = ""


Line = list[Word]


def box_around(boxes: Sequence[Box]) -> Box:
    return Box(
        min(box.left for box in boxes),
        min(box.top for box in boxes),
        max(box.right for box in boxes),
        max(box.bottom for box in boxes),
    )


def share_line(one: Box, other: Box) -> bool:
    return abs(one.middle - other.middle) <= 0.35 * max(one.height, other.height)


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Returns the lines from top to bottom, each from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.middle):
        if lines and share_line(lines[-1][-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.left) for line in lines]


def phrases_of(line: Line) -> Line:
    """Joins the words of a line that only a space parts."""
    groups = [[line[0]]]
    for before, word in pairwise(line):
        if word.left - before.right > COLUMN_GAP * max(before.height, word.height):
            groups.append([])
        groups[-1].append(word)
    return [_join(group) for group in groups]


def _join(words: Line) -> Word:
    box = box_around(words)
    return Word(box.left, box.top, box.right, box.bottom, text_of(words))


def text_of(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words)
