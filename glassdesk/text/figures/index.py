"""All that the sources say, arranged so that a figure is looked up and never searched for."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from glassdesk.text.figures import dates, ids, numbers, words
from glassdesk.text.figures.mentions import Amount, Fact, Kind, Mention, narrowed, read
from glassdesk.text.figures.records import Record, record_of
from glassdesk.text.figures.units import kind_of_field, last_word

_RULES = (*dates.RULES, *ids.RULES, numbers.IN_SOURCE)
_DIGITS = re.compile(r"[0-9](?:[^0-9]{0,80}+[0-9])*+")
_CONTEXT = 40
_LONGEST_WITH_WORDS = 20_000
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?(?:[eE][-+]?[0-9]{1,2})?")
_EPOCH = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?")
_TIME_FIELDS = ("at", "created", "updated", "date", "time", "timestamp", "ts", "start", "end", "due")
_VOUCHERS: dict[Kind, tuple[Kind, ...]] = {
    "plain": ("plain", "count", "money", "percent", "measure", "label"),
    "count": ("plain", "count", "measure"),
    "money": ("plain", "money"),
    "percent": ("plain", "percent"),
    "measure": ("plain", "count", "measure"),
    "label": ("plain", "label"),
}


class Index:
    """Knows a source by its rank, the place that it has in the order of preference."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._stated: dict[Fact, int] = {}
        self._implied: dict[Fact, int] = {}
        self._amounts: defaultdict[Kind, dict[Decimal, int]] = defaultdict(dict)
        self._sorted: dict[Kind, tuple[list[Decimal], list[int]]] = {}
        self._ranges: dict[tuple[Kind, Decimal, Decimal], list[int]] = {}
        for rank, text in enumerate(texts):
            self._add(record_of(text), rank)

    def rank_of(self, mention: Mention) -> int | None:
        if mention.needs and mention.needs not in self._stated:
            return None
        rank = min(self._exact(mention), default=None)
        return min(self._rounded(mention), default=None) if rank is None else rank

    def has_exactly(self, mention: Mention) -> bool:
        return self.rank_of(mention) is not None and min(self._exact(mention), default=None) is not None

    def _add(self, record: Record, rank: int) -> None:
        for length in record.lengths:
            self._amounts["count"].setdefault(Decimal(length), rank)
        texts: defaultdict[Kind, list[str]] = defaultdict(list)
        for key in {*record.numerals, *record.texts}:
            word = last_word(key)
            for value in record.numerals[key] | record.texts[key]:
                if not self._add_numeral(value, word, rank) or value not in record.numerals[key]:
                    texts[kind_of_field(word)].append(value)
                if word in _TIME_FIELDS and (epoch := _EPOCH.fullmatch(value)):
                    texts["plain"].append(datetime.fromtimestamp(int(epoch[1]), UTC).isoformat())
        for kind, values in texts.items():
            for mention in _mentions(narrowed("\n".join(values))):
                self._add_mention(mention, kind, rank)

    def _add_numeral(self, text: str, field: str, rank: int) -> bool:
        if not _NUMERAL.fullmatch(text):
            return False
        value = Decimal(text)
        self._amounts[kind_of_field(field)].setdefault(value, rank)
        if field == "cents":
            self._amounts["money"].setdefault(value.scaleb(-2), rank)
        return True

    def _add_mention(self, mention: Mention, field: Kind, rank: int) -> None:
        for fact in mention.includes if mention.amounts else (*mention.facts, *mention.includes):
            self._stated.setdefault(fact, rank)
        for fact in mention.implies:
            self._implied.setdefault(fact, rank)
        for value, kind, _ in mention.amounts:
            self._amounts[field if kind == "plain" else kind].setdefault(value, rank)

    def _exact(self, mention: Mention) -> Iterator[int]:
        yield from (self._stated[fact] for fact in mention.facts if fact in self._stated)
        for kind, amount in _readings(mention):
            if amount.value in self._amounts[kind]:
                yield self._amounts[kind][amount.value]

    def _rounded(self, mention: Mention) -> Iterator[int]:
        yield from (self._implied[fact] for fact in mention.facts if fact in self._implied)
        for kind, amount in _readings(mention):
            if amount.rounds and kind != "label":
                low, high = amount.rounds
                yield from self._between(kind, low, high)
                if amount.value > 0 and amount.kind != "count":  # "fell by 5%" for -5
                    yield from self._between(kind, -high, -low)

    def _between(self, kind: Kind, low: Decimal, high: Decimal) -> list[int]:
        """The best rank, if any. Ranges of one width barely overlap, so all of them together cost a few passes."""
        if kind not in self._sorted:
            values = sorted(self._amounts[kind])
            self._sorted[kind] = values, [self._amounts[kind][value] for value in values]
        if (kind, low, high) not in self._ranges:
            values, ranks = self._sorted[kind]
            within = ranks[bisect_left(values, low) : bisect_right(values, high)]
            self._ranges[kind, low, high] = [min(within)] if within else []
        return self._ranges[kind, low, high]


def _mentions(text: str) -> Iterator[Mention]:
    near_digits = (text[max(0, run.start() - _CONTEXT) : run.end() + _CONTEXT] for run in _DIGITS.finditer(text))
    yield from read("\n".join(near_digits), _RULES, with_places=False)
    if len(text) <= _LONGEST_WITH_WORDS:  # a long text spells out every small number somewhere
        yield from read(text, words.RULES)


def _readings(mention: Mention) -> Iterator[tuple[Kind, Amount]]:
    """Each amount with each kind of number that may vouch for it: a stock of 20 is no source for 20%."""
    for amount in mention.amounts:
        yield from ((kind, amount) for kind in _VOUCHERS[amount.kind])
        if amount.kind == "percent" and amount.rounds:
            low, high = amount.rounds
            share = Amount(amount.value.scaleb(-2), "percent", (low.scaleb(-2), high.scaleb(-2)))
            yield from (("plain", share), ("percent", share))
