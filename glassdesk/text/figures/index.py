"""Arranges all that the sources say, so that a figure is looked up and never searched for."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from glassdesk.text.figures import dates, ids, numbers, words
from glassdesk.text.figures.mentions import Amount, Fact, Kind, Mention, find_mentions, narrow
from glassdesk.text.figures.records import Record, record_of
from glassdesk.text.figures.units import kind_of_field, last_word

_RULES = (*dates.RULES, *ids.RULES, numbers.IN_SOURCE)
_DIGITS = re.compile(r"[0-9](?:[^0-9]{0,80}+[0-9])*+")
_CONTEXT = 40
_LONGEST_WITH_WORDS = 20_000
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?(?:[eE][-+]?[0-9]{1,2})?")
_EPOCH = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?")
_TIME_FIELDS = ("at", "created", "updated", "date", "time", "timestamp", "ts", "start", "end", "due")
# For each kind of number in an answer, these kinds in a source may vouch for it.
_VOUCHERS: dict[Kind, tuple[Kind, ...]] = {
    "plain": ("plain", "count", "money", "percent", "measure", "label"),
    "count": ("plain", "count", "measure"),
    "money": ("plain", "money"),
    "percent": ("plain", "percent"),
    "measure": ("plain", "count", "measure"),
    "label": ("plain", "label"),
}


class Index:
    """An index knows a source by its rank, which is its place in the order of preference."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._stated: dict[Fact, int] = {}
        self._implied: dict[Fact, int] = {}
        self._amounts: defaultdict[Kind, dict[Decimal, int]] = defaultdict(dict)
        self._sorted: dict[Kind, tuple[list[Decimal], list[int]]] = {}
        self._ranges: dict[tuple[Kind, Decimal, Decimal], list[int]] = {}
        for rank, text in enumerate(texts):
            self._add(record_of(text), rank)

    def rank_of(self, mention: Mention) -> int | None:
        """Returns the rank of the best source that has the mention exactly, or else of the best that rounds to it."""
        if mention.needs and mention.needs not in self._stated:
            return None
        rank = min(self._find_exact(mention), default=None)
        if rank is None:
            return min(self._find_rounded(mention), default=None)
        return rank

    def has_exactly(self, mention: Mention) -> bool:
        """Tells whether a source has the mention without rounding."""
        if mention.needs and mention.needs not in self._stated:
            return False
        return next(self._find_exact(mention), None) is not None

    def _add(self, record: Record, rank: int) -> None:
        for length in record.lengths:
            self._amounts["count"].setdefault(Decimal(length), rank)
        texts: defaultdict[Kind, list[str]] = defaultdict(list)
        for key in {*record.numerals, *record.texts}:
            word = last_word(key)
            for value in record.numerals[key] | record.texts[key]:
                is_numeral = self._add_numeral(value, word, rank)
                if not is_numeral or value not in record.numerals[key]:
                    texts[kind_of_field(word)].append(value)
                epoch = word in _TIME_FIELDS and _EPOCH.fullmatch(value)
                if epoch:
                    texts["plain"].append(datetime.fromtimestamp(int(epoch[1]), UTC).isoformat())
        for kind, values in texts.items():
            for mention in _mentions_in(narrow("\n".join(values))):
                self._add_mention(mention, kind, rank)

    def _add_numeral(self, text: str, field: str, rank: int) -> bool:
        """Adds the text if it is a plain number, and tells whether it was."""
        if not _NUMERAL.fullmatch(text):
            return False
        value = Decimal(text)
        self._amounts[kind_of_field(field)].setdefault(value, rank)
        if field == "cents":
            self._amounts["money"].setdefault(value.scaleb(-2), rank)
        return True

    def _add_mention(self, mention: Mention, field: Kind, rank: int) -> None:
        stated = mention.includes
        if not mention.amounts:
            stated = (*mention.facts, *mention.includes)
        for fact in stated:
            self._stated.setdefault(fact, rank)
        for fact in mention.implies:
            self._implied.setdefault(fact, rank)
        for value, kind, _rounds in mention.amounts:
            if kind == "plain":
                kind = field
            self._amounts[kind].setdefault(value, rank)

    def _find_exact(self, mention: Mention) -> Iterator[int]:
        yield from (self._stated[fact] for fact in mention.facts if fact in self._stated)
        for kind, amount in _readings_of(mention):
            if amount.value in self._amounts[kind]:
                yield self._amounts[kind][amount.value]

    def _find_rounded(self, mention: Mention) -> Iterator[int]:
        yield from (self._implied[fact] for fact in mention.facts if fact in self._implied)
        for kind, amount in _readings_of(mention):
            if amount.rounds and kind != "label":
                low, high = amount.rounds
                yield from self._find_between(kind, low, high)
                if amount.value > 0 and amount.kind != "count":  # "fell by 5%" for -5
                    yield from self._find_between(kind, -high, -low)

    def _find_between(self, kind: Kind, low: Decimal, high: Decimal) -> list[int]:
        """Returns the best rank of the amounts in this range, as a list of one or none.

        Ranges of one width barely overlap, so all of them together cost a few passes.
        """
        if kind not in self._sorted:
            values = sorted(self._amounts[kind])
            self._sorted[kind] = values, [self._amounts[kind][value] for value in values]
        if (kind, low, high) not in self._ranges:
            values, ranks = self._sorted[kind]
            within = ranks[bisect_left(values, low) : bisect_right(values, high)]
            self._ranges[kind, low, high] = [min(within)] if within else []
        return self._ranges[kind, low, high]


def _mentions_in(text: str) -> Iterator[Mention]:
    near_digits = (text[max(0, run.start() - _CONTEXT) : run.end() + _CONTEXT] for run in _DIGITS.finditer(text))
    yield from find_mentions("\n".join(near_digits), _RULES, with_places=False)
    if len(text) <= _LONGEST_WITH_WORDS:  # a long text spells out every small number somewhere
        yield from find_mentions(text, words.RULES)


def _readings_of(mention: Mention) -> Iterator[tuple[Kind, Amount]]:
    """Yields each amount with each kind of number that may vouch for it: a stock of 20 is no source for 20%."""
    for amount in mention.amounts:
        yield from ((kind, amount) for kind in _VOUCHERS[amount.kind])
        if amount.kind == "percent" and amount.rounds:
            low, high = amount.rounds
            share = Amount(amount.value.scaleb(-2), "percent", (low.scaleb(-2), high.scaleb(-2)))
            yield from (("plain", share), ("percent", share))
