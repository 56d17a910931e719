"""Reads the words around a routine's figures, as far as it can without a model."""

import re
from collections.abc import Sequence

from glassdesk.core.tools import in_words
from glassdesk.features.routines.plan import Binding, last_name
from glassdesk.text.value_finder import ValueFinder

# Only in English, Chinese and Japanese are numbers found when they are spelt out. These are signs of those three.
_KNOWN_LANGUAGE = re.compile(
    r"(?i)\b(?:the|and|you|your|our|we are|we have|this|that|with|from|please|they|there)\b"
    "|[\u3040-\u30ff\u4e00-\u9fff]"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|in case|only when)\b|如果|假如|若是|要是|除非|もし|場合|なら")
_RANKS = ("top", "first", "last", "前", "位", "プ")  # the last two end 上位 and トップ
FEW_WORDS = 3  # of a label or a greeting
_PIECE = re.compile(r"\d+(?:[.,:]\d+)*|[a-z]+|\w|[%.!?\n]")


def is_in_a_known_language(text: str) -> bool:
    return bool(_KNOWN_LANGUAGE.search(text))


def has_a_condition(text: str) -> bool:
    return bool(_CONDITION.search(text))


def is_used_as_typed(figure: str, text: str, typed: str) -> bool:
    """Tells the 2 of "by 2 pm" from that of "2 customers", by the word that stands beside it."""
    as_typed = _neighbours_of(figure, typed)
    found = _neighbours_of(figure, text)
    return bool(found) and all(any(_are_alike(one, other) for other in as_typed) for one in found)


def is_a_length_of_ranking(figure: str, text: str) -> bool:
    """Tells the 5 of "Top 5" from any other."""
    found = _neighbours_of(figure, text)
    return bool(found) and all(before in _RANKS for before, _after in found)


def only_lists_figures(text: str, wires: Sequence[Binding]) -> bool:
    """Tells whether each figure stands alone after the name of its field, with no more than greetings around."""
    start = 0
    for line in text.splitlines(keepends=True):
        inside = [wire for wire in wires if wire.span and start <= wire.span[0] < start + len(line)]
        start += len(line)
        if len(inside) > 1 or (inside and not _is_labelled(line, inside[0])):
            return False
        if not inside and (len(line.split()) > FEW_WORDS or not line.isascii()):
            return False
    return True


def _is_labelled(line: str, wire: Binding) -> bool:
    label, _colon, figure = line.partition(":")
    names_the_field = ValueFinder(label).vocabulary & ValueFinder(in_words(last_name(wire.path or []))).vocabulary
    return bool(names_the_field) and len(label.split()) <= FEW_WORDS and len(figure.split()) == 1


def _neighbours_of(figure: str, text: str) -> list[tuple[str, str]]:
    pieces = ["", *_PIECE.findall(text.casefold()), ""]
    pieces = ["" if piece in ".!?\n" else piece for piece in pieces]
    return [(pieces[place - 1], pieces[place + 1]) for place, piece in enumerate(pieces) if piece == figure]


def _are_alike(one: tuple[str, str], other: tuple[str, str]) -> bool:
    """The word after a number says what it counts. At the end of a sentence, the word before it does."""
    side = 1 if one[1] and other[1] else 0
    return bool(one[side]) and one[side] == other[side]
