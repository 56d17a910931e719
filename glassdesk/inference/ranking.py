"""Ranks by meaning and words together. The searches for tools, memories and passages all end here."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

# This weight is relative to the cosine, which counts 1.
WEIGHT_OF_WORDS = 0.15
# These are BM25's constants: how soon a repeated word stops counting, and how much a long text is marked down.
K1 = 1.2
B = 0.6


def scale_to_one(bm25: Scores, damping: float = 3) -> Scores:
    """Scales scores by words from 0 up to nearly 1 for the best. If even that matches little, all stay low."""
    return np.asarray(bm25 / (bm25.max(initial=0) + damping), np.float32)


def blend(cosines: Scores | None, by_words: Scores, weight_of_words: float = WEIGHT_OF_WORDS) -> Scores:
    """Returns one score for each text. Without cosines, a text that has none of the words scores 0."""
    if cosines is None:
        return by_words
    return np.asarray(2 + cosines + weight_of_words * by_words, np.float32)


def best_first(scores: Scores, count: int | None = None) -> list[int]:
    """Returns the places of the best scores above 0. Of equal scores, the earlier comes first."""
    lowest = 0
    if count and count < len(scores):
        lowest = np.partition(scores, -count)[-count]
    places = np.flatnonzero((scores > 0) & (scores >= lowest))
    ranked: list[int] = places[np.argsort(-scores[places], kind="stable")][:count].tolist()
    return ranked
