"""Remembers what was worked out from an object that never changes, and cannot be hashed."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

MAX_ENTRIES = 4096


def cache_by_identity(function: Callable[[A], T]) -> Callable[[A], T]:
    """Caches a function of one argument by that argument's identity."""
    # Each entry keeps its object alive, so that no other object can get the same id.
    entries: dict[int, tuple[A, T]] = {}

    @wraps(function)
    def cached(argument: A) -> T:
        entry = entries.get(id(argument))
        if entry is None:
            if len(entries) >= MAX_ENTRIES:
                entries.clear()
            entry = (argument, function(argument))
            entries[id(argument)] = entry
        return entry[1]

    return cached
