"""Lists the periods that a model may have read in the user's message, with the dates that each would give."""

import calendar
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from glassdesk.features.routines.values.date_mentions import UNITS_BY_INITIAL
from glassdesk.features.routines.values.periods import spellings_of
from glassdesk.text.periods import Earlier, Span, months_in, move_back, periods_in, span_of
from glassdesk.text.value_finder import ValueFinder

_TO_DATE = re.compile(r"(?i)\b(?:(week|month|quarter|year)[ -]to[ -]date|([wmqy])td)\b|(年初(?:至今|来|以来))")
_SO_FAR = re.compile(r"(?i)so far|to[ -]date|\b[wmqy]td\b|至今|目前|以来|年初来|これまで|今日まで")


@dataclass(frozen=True)
class DateReading:
    period: str  # This becomes an input's default, such as "last month".
    spellings: dict[str, str]
    earlier: Earlier | None = None  # The spellings are those of the period before, or of a year earlier.
    is_typed: bool = False  # The message says this period itself.


def readings_of(typed: ValueFinder, today: date) -> list[DateReading]:
    """Lists what the message says, and then what a model may have made of it. The likeliest comes first."""
    initials = ["".join(groups)[0].lower() for groups in _TO_DATE.findall(typed.raw)]
    relative = [f"this {UNITS_BY_INITIAL[initial]}" for initial in initials]
    relative += periods_in(typed.raw, today)
    said: dict[str, Span] = {}
    for period in [*relative, *_written_periods_in(typed, today)]:
        span = span_of(period, today)
        if span:
            said[period] = span
    relative = [period for period in relative if period in said]

    so_far = []
    ending_today = []
    if str(today) not in said:
        so_far = [f"{period} to {end}" for end in ("today", "yesterday") for period in said]
        # On a month's last day, only the words tell "this month" from "this month so far".
        if _SO_FAR.search(typed.raw):
            ending_today = [f"{period} to today" for period in relative if said[period][1] == today]
    rolling = [each for period in relative for each in _rolling_periods_for(said[period])]
    months = [each for period in relative for each in _months_within(period, said[period], today)]

    return [
        *_read_periods(ending_today, today),
        *(replace(reading, is_typed=True) for reading in _read_periods(said, today)),
        *_read_periods([*so_far, "today", *months, *rolling], today),
        *_read_periods([*said, *rolling], today, earlier="period"),
        *_read_periods([*said, *so_far, *rolling], today, earlier="year"),
    ]


def _read_periods(periods: Iterable[str], today: date, earlier: Earlier | None = None) -> list[DateReading]:
    readings = []
    for period in periods:
        span = span_of(period, today)
        spellings = spellings_of(*move_back(span, earlier)) if span else {}
        if " to " in period:  # A range is known by its ends alone. If it is one day or one month today, that is chance.
            spellings = {form: text for form, text in spellings.items() if form in ("first", "last", "before", "after")}
        readings.append(DateReading(period, spellings, earlier))
    return readings


def _written_periods_in(typed: ValueFinder, today: date) -> Iterator[str]:
    """Yields the dates in the message, then each month that it names in three possible years, and then its years."""
    dates = [value for value in typed.values if isinstance(value, str)]
    yield from sorted(dates, key=lambda text: (-len(text), text))
    for number, name in enumerate(calendar.month_name[1:], 1):
        if re.search(rf"(?ai)\b(?:{name}|{name[:3]})\b|(?<!\d){number}月", typed.raw):
            yield from (f"{today.year + years}-{number:02}" for years in (0, -1, 1))
    yield from sorted(str(value) for value in typed.values if isinstance(value, Decimal) and 1900 < value < 2100)


def _rolling_periods_for(span: Span) -> list[str]:
    """Lists the ways in which models count "the last 7 days": with today, as eight days, or without today."""
    first, last = span
    days = (last - first).days + 1
    if days <= 1:
        return []
    return [f"{days - 1} days ago to today", f"{days} days ago to today", f"{days} days ago to yesterday"]


def _months_within(period: str, span: Span, today: date) -> list[str]:
    """Lists each month of a period such as "the last 3 months".

    A quarter or a year gives none, since its months do not move on with each month.
    """
    ends_with_last_month = span[1] + timedelta(1) == today.replace(day=1)
    if not ends_with_last_month:
        return []
    a_month_later = span[1] + timedelta(32)
    if span_of(period, a_month_later) == span:
        return []
    return [f"{n} months ago" if n > 1 else "last month" for n in range(1, months_in(*span) + 1)]
