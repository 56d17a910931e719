"""Turns a text's terms into numbers, so that an index needs no vocabulary."""

from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from glassdesk.inference.lexical import terms_of

Hashes = NDArray[np.uint32]


def hash_terms(text: str) -> Hashes:
    return np.array([crc32(term.encode()) for term in terms_of(text)], np.uint32)
