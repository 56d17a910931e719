"""Remembers what was worked out from an object that never changes, and cannot be hashed."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

MOST = 4096


def by_identity(function: Callable[[A], T]) -> Callable[[A], T]:
    kept: dict[int, tuple[A, T]] = {}  # with the object, so that no other can get its id

    @wraps(function)
    def remembering(given: A) -> T:
        if (found := kept.get(id(given))) is None:
            if len(kept) >= MOST:
                kept.clear()
            found = kept[id(given)] = given, function(given)
        return found[1]

    return remembering
