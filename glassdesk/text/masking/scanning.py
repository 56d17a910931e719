"""Searches a text without holding up other users."""

from collections.abc import Iterator

import regex

# A search of a longer text lets other threads run. For a shorter one, handing over would cost more than the search.
LONG_TEXT = 10_000


def search(pattern: regex.Pattern[str], text: str, start: int = 0) -> regex.Match[str] | None:
    return pattern.search(text, start, concurrent=len(text) > LONG_TEXT)


def search_all(pattern: regex.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    return pattern.finditer(text, concurrent=len(text) > LONG_TEXT)
