"""Defines what the readers of dates, ids and numbers have in common: the mention, and how a text is searched for it."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from glassdesk.text.spans import BLANK, blank_spans

Fact = tuple[str | int | None, ...]
Kind = Literal["plain", "count", "money", "percent", "measure", "label"]

# `\b` will not do, since Chinese and Japanese put letters right next to a figure.
START = "(?<![0-9A-Za-z])"
END = "(?![0-9A-Za-z])"

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"} | str.maketrans(
    "￥￡−‐‑\u00a0\u202f\u2009\u3000’", "¥£---    '"
)
_BLANKS = re.compile("\0[\0\n]+")
_WIDE_COMMA = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")


class Amount(NamedTuple):
    value: Decimal
    kind: Kind
    rounds: tuple[Decimal, Decimal] | None = None  # the least and the greatest value that it may stand for


class Mention(NamedTuple):
    """A mention is a figure in an answer or a source. An ambiguous one has a fact or an amount for each reading."""

    start: int
    end: int
    facts: tuple[Fact, ...] = ()
    amounts: tuple[Amount, ...] = ()
    includes: tuple[Fact, ...] = ()  # what a source says along with it, as a timestamp does its day
    implies: tuple[Fact, ...] = ()  # what it may be shortened to, as a day to its month
    needs: Fact | None = None  # the other end of a range
    doubtful: bool = False  # may be a name, so it is a figure only if a source has it


# A rule is a pattern, and a function that reads its match or rejects it.
Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], Mention | None]]


def narrow(text: str) -> str:
    """Puts ASCII in place of full-width forms and typographic signs, and leaves each character where it was."""
    if text.isascii():
        return text
    return _WIDE_COMMA.sub(",", text).translate(_NARROW)


def find_mentions(text: str, rules: Iterable[Rule], *, with_places: bool = True) -> Iterable[Mention]:
    """Yields the mentions that each rule finds.

    What one rule has taken is hidden from the next, so no number is ever found inside a date or an id.
    Without `with_places`, their starts and ends mean nothing, and the search is quicker.
    """
    for pattern, read_match in rules:
        mentions = map(read_match, pattern.finditer(text))
        found = [mention for mention in mentions if mention]
        text = blank_spans(text, ((mention.start, mention.end) for mention in found))
        yield from found
        if found and not with_places:  # later rules have less to scan
            text = _BLANKS.sub(BLANK, text)


def text_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 24) : match.start()]
