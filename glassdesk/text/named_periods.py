"""Finds each period that a question names, with its place: "last month", "Q2 2025", 三月, "im März"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from glassdesk.text.figures import dates
from glassdesk.text.figures.mentions import find_mentions
from glassdesk.text.periods import Span, periods_in, span_of
from glassdesk.text.spans import blank_spans

_HAN = [*"一二三四五六七八九十", "十一", "十二"]
_ORDINALS = ("first|1st|erste[nms]?", "second|2nd|zweite[nms]?", "third|3rd|dritte[nms]?", "fourth|4th|vierte[nms]?")
_MONTH_NAMES = (
    "Jan(?:uary?)?",
    "Feb(?:ruary?)?",
    "March|März|Mar",
    "Apr(?:il)?",
    "(?-i:(?<!^)May|(?<=[nfr] )may)|Mai",
    "Jun[ei]?",
    "Jul[yi]?",
    "Aug(?:ust)?",
    "Sep(?:t|tember)?",
    "O[ck]t(?:ober)?",
    "Nov(?:ember)?",
    "De[cz](?:ember)?",
)
# Only these may stand between a part of a year and its year, as in "March of last year" and 去年の3月.
_JOINT = re.compile(r"[ ,/]*(?:of|in|des|の|的)? *")
_YEAR = re.compile(r"(?<![\w.,-])(?:19|20)\d\d(?![.,-]\d|\w)(?: ?年)?", re.ASCII)


@dataclass(frozen=True)
class Period:
    start: int
    end: int
    # These are its first and last month, and its day if it is only one. They matter while it has no year.
    months: tuple[int, int] = (1, 12)
    day: int | None = None
    span: Span | None = None

    @property
    def is_a_year(self) -> bool:
        return self.span is not None and self.span == Period(0, 0).in_year(self.span[0].year)

    def in_year(self, year: int) -> Span | None:
        first, last = self.months
        with suppress(ValueError):
            if self.day:
                return date(year, first, self.day), date(year, first, self.day)
            return date(year, first, 1), date(year + last // 12, last % 12 + 1, 1) - timedelta(1)
        return None


def _list_parts_of_a_year() -> Iterator[tuple[str, tuple[int, int]]]:
    for number, ordinal in enumerate(_ORDINALS, 1):
        spelt = rf"(?:{ordinal}|{number}\.) (?:quarter|Quartal)|Q{number}"
        yield rf"\b(?:{spelt})\b|第?[{number}{_HAN[number - 1]}] ?(?:季度|四半期)", (3 * number - 2, 3 * number)
    for number, han in ((1, "上半年|前半"), (2, "下半年|後半")):
        spelt = rf"(?:{_ORDINALS[number - 1]}|{number}\.) (?:half(?: of the year)?|Halbjahr|Jahreshälfte)|H{number}"
        yield rf"\b(?:{spelt})\b|{han}", (6 * number - 5, 6 * number)
    for number, name in reversed(list(enumerate(_MONTH_NAMES, 1))):
        yield rf"\b(?:{name})\b|{_HAN[number - 1]}月份?", (number, number)


_PARTS = [(re.compile(pattern, re.ASCII | re.IGNORECASE), months) for pattern, months in _list_parts_of_a_year()]


def find_periods(text: str, today: date) -> list[Period]:
    """Lists the periods of a text in NFKC, in their order. One that has no year beside it has no span."""
    found: list[Period] = []
    for search in (_find_dates, _find_relative, _find_parts, _find_years):
        found += search(blank_spans(text, sorted((each.start, each.end) for each in found)), today)
    joined: list[Period] = []
    for period in sorted(found, key=lambda each: each.start):
        if joined and period.start < joined[-1].end:
            continue
        both = _join(joined[-1], period, text) if joined else None
        if both:
            joined[-1] = both
        else:
            joined.append(period)
    return joined


def _find_dates(text: str, _today: date) -> Iterator[Period]:
    for mention in find_mentions(text, dates.RULES):
        if mention.needs or len(set(mention.facts)) != 1:  # It is a range of days, or can be read in two ways.
            continue
        match mention.facts[0]:
            case ("date", int() | None as year, int(month), int() | None as day):
                period = Period(mention.start, mention.end, (month, month), day)
            case ("quarter", int(year), int(quarter)):
                period = Period(mention.start, mention.end, (3 * quarter - 2, 3 * quarter))
            case _:
                continue
        if year is None:
            yield period
        elif period.in_year(year):
            yield replace(period, span=period.in_year(year))


def _find_relative(text: str, today: date) -> Iterator[Period]:
    for words, meaning in periods_in(text, today).items():
        match = re.search(re.escape(words), text, re.IGNORECASE)
        if match:
            yield Period(*match.span(), span=span_of(meaning, today))


def _find_parts(text: str, _today: date) -> Iterator[Period]:
    for pattern, months in _PARTS:
        for match in pattern.finditer(text):
            yield Period(*match.span(), months)


def _find_years(text: str, today: date) -> Iterator[Period]:
    for match in _YEAR.finditer(text):
        yield Period(*match.span(), span=span_of(match[0][:4], today))


def _join(first: Period, second: Period, text: str) -> Period | None:
    """Joins a part of a year with the year that stands right beside it."""
    if not _JOINT.fullmatch(text[first.end : second.start]):
        return None
    for part, year in ((first, second), (second, first)):
        if not part.span and year.span and year.is_a_year:
            return replace(part, start=first.start, end=second.end, span=part.in_year(year.span[0].year))
    return None
