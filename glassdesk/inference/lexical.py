"""Searches by words, with BM25 over English stems and over pairs of Chinese and Japanese letters."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN_PLUS
from py_rust_stemmers import SnowballStemmer

from glassdesk.inference.ranking import K1, B, Scores, scale_to_one

logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
NEGATION = re.compile(
    r"(?i)\b(?:not|never|no longer|no|don['’]t|doesn['’]t)\b|n['’]t\b"
    r"|不再|[不没别]|(?:では|じゃ)?(?:ありません|ない)|ません"
)
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
_stem = lru_cache(50_000)(SnowballStemmer("english").stem_word)


def terms_of(text: str) -> list[str]:
    """Splits a text into the terms that are searched: stems without stop words, and Chinese or Japanese letters."""
    found: list[str] = []
    for word in _WORD.finditer(unicodedata.normalize("NFKC", text).casefold()):
        unspaced = word[1]
        if unspaced:
            found += [unspaced[place : place + 2] for place in range(len(unspaced) - 1)]
            found += [letter for letter in unspaced if letter >= "\u3400"]  # one ideograph can be a word
        elif word[0] not in _STOP_WORDS:
            found.append(_stem(word[0]))
    return found


def fragments_of(text: str) -> list[str]:
    """Returns every four letters in a row of each term, with the term's two ends marked."""
    found: list[str] = []
    for term in terms_of(text):
        marked = f"<{term}>"
        found += [marked[start : start + 4] for start in range(max(len(term) - 1, 1))]
    return found


def is_english(text: str) -> bool:
    """Guesses from the letters and the stop words. A text of only a few Latin words is taken to be English."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    latin_letters = sum(len(word) for word in words if word.isascii())
    if latin_letters < 0.9 * sum(map(len, words)):
        return False
    if len(words) <= 5:
        return True
    return sum(word in _STOP_WORDS for word in words) >= 0.15 * len(words)


class WordIndex:
    def __init__(self, texts: Sequence[str], split: Callable[[str], list[str]] = terms_of) -> None:
        self._count = len(texts)
        self._split = split
        self._bm25 = bm25s.BM25(k1=K1, b=B)
        if texts:
            self._bm25.index([split(text) or ["-"] for text in texts], show_progress=False)

    def scores(self, query: str) -> Scores:
        """Scores each text, from 0 up to nearly 1 for the best."""
        if not self._count:
            return np.zeros(0, np.float32)
        words = list(dict.fromkeys(self._split(query)))
        if not words:
            return np.zeros(self._count, np.float32)
        scores: Scores = self._bm25.get_scores(words)
        if self._split is terms_of:
            return scale_to_one(scores)
        return scale_to_one(scores, damping=10)
