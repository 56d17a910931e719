"""Reads the words around a routine's figures, as far as it can without a model."""

import re
from collections.abc import Sequence

from glassdesk.core.tools import in_words
from glassdesk.features.routines.plan import Binding, field_name_of
from glassdesk.text.value_finder import ValueFinder

# Only in English, Chinese and Japanese are numbers found when they are spelt out. These are signs of those three.
_KNOWN_LANGUAGE = re.compile(
    r"(?i)\b(?:the|and|you|your|our|we are|we have|this|that|with|from|please|they|there)\b"
    "|[\u3040-\u30ff\u4e00-\u9fff]"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|in case|only when)\b|如果|假如|若是|要是|除非|もし|場合|なら")
_RANKS = ("top", "first", "last", "前", "位", "プ")  # The last two are the ends of 上位 and トップ.
MAX_WORDS_IN_LABEL = 3  # This holds for a greeting too.
_PIECE = re.compile(r"\d+(?:[.,:]\d+)*|[a-z]+|\w|[%.!?\n]")


def is_in_a_known_language(text: str) -> bool:
    return bool(_KNOWN_LANGUAGE.search(text))


def has_a_condition(text: str) -> bool:
    return bool(_CONDITION.search(text))


def is_used_as_typed(figure: str, text: str, typed: str) -> bool:
    """Tells whether a text uses a figure as the message did. The word beside it tells "2 pm" from "2 customers"."""
    as_typed = _neighbours_of(figure, typed)
    found = _neighbours_of(figure, text)
    return bool(found) and all(any(_are_alike(one, other) for other in as_typed) for one in found)


def is_a_length_of_ranking(figure: str, text: str) -> bool:
    """Tells whether a text uses a figure only like the 5 of "Top 5"."""
    found = _neighbours_of(figure, text)
    return bool(found) and all(before in _RANKS for before, _after in found)


def only_lists_figures(text: str, bindings: Sequence[Binding]) -> bool:
    """Tells whether each figure stands alone after the name of its field, with no more than greetings around."""
    start = 0
    for line in text.splitlines(keepends=True):
        end = start + len(line)
        inside = [binding for binding in bindings if binding.span and start <= binding.span[0] < end]
        start = end
        if len(inside) > 1 or (inside and not _is_labelled(line, inside[0])):
            return False
        if not inside and (len(line.split()) > MAX_WORDS_IN_LABEL or not line.isascii()):
            return False
    return True


def _is_labelled(line: str, binding: Binding) -> bool:
    label, _colon, figure = line.partition(":")
    field = in_words(field_name_of(binding.path or []))
    shared_words = ValueFinder(label).vocabulary & ValueFinder(field).vocabulary
    return bool(shared_words) and len(label.split()) <= MAX_WORDS_IN_LABEL and len(figure.split()) == 1


def _neighbours_of(figure: str, text: str) -> list[tuple[str, str]]:
    """Returns the words before and after each use of a figure. Beyond its sentence's ends, they are empty."""
    pieces = ["", *_PIECE.findall(text.casefold()), ""]
    pieces = ["" if piece in ".!?\n" else piece for piece in pieces]
    return [(pieces[index - 1], pieces[index + 1]) for index, piece in enumerate(pieces) if piece == figure]


def _are_alike(one: tuple[str, str], other: tuple[str, str]) -> bool:
    """Compares two uses of a number by the word after it, or at the end of a sentence by the word before it."""
    before, after = one
    other_before, other_after = other
    if after and other_after:
        return after == other_after
    return bool(before) and before == other_before
