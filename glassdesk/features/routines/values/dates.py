"""Finds the dates in a call's arguments, and the period of the user's message that explains each.

The two ends of a range, or a year and its month, follow one period together or else stay fixed together.
"""

import calendar
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from glassdesk.core.arguments import Path, leaves_in
from glassdesk.core.tools import Arguments, in_words
from glassdesk.features.routines.plan import Form, is_prose, last_name, spellings_of
from glassdesk.text.figures import values_in
from glassdesk.text.periods import Earlier, Span, months_in, moved, periods_in, span_of
from glassdesk.text.value_finder import ValueFinder

_NAMES = "|".join(calendar.month_name[1:])
_DATE = re.compile(
    r"(?a)(?:(?P<sign>[<>]=?)\s*(?i:date|timestamp)?\s*['\"]?)?(?<!\w)(?<!\d[-.,:/])"
    rf"(?:(?P<day>\d{{4}}-\d\d-\d\d)|(?P<month>\d{{4}}-\d\d|(?<!\d )(?:{_NAMES}) \d{{4}})|(?P<year>(?:19|20)\d\d))"
    r"(?![^\WT]|T\D|[-.,:/]\d)"
)
# Such as month(date) = 11, EXTRACT(YEAR FROM date) = 2026 or strftime(date, '%m') = '11'.
_PART = re.compile(
    r"(?ai)(?:(?<![a-z])(?P<unit>year|quarter|month|week|day)|'%(?P<code>[ymd])')"
    r"(?:\([\w.\" ]{1,60}\)|(?:'?,| from) ?[\w.\" ]{1,60}\)|\)|\")?"
    r"\s*(?P<sign>[<>]?=|[<>]|in\s*\(|between)\s*(?P<quote>'?)(?P<number>\d{1,4})(?![\w.-])"
)
_TO_DATE = re.compile(r"(?i)\b(?:(week|month|quarter|year)[ -]to[ -]date|([wmqy])td)\b|(年初(?:至今|来|以来))")
_SO_FAR = re.compile(r"(?i)so far|to[ -]date|\b[wmqy]td\b|至今|目前|以来|年初来|これまで|今日まで")
_UNITS = {"w": "week", "m": "month", "q": "quarter", "y": "year", "年": "year", "d": "day"}


@dataclass(frozen=True)
class DateMention:
    at: Path
    span: tuple[int, int] | None
    text: str
    unit: str
    sign: str = ""  # that it is compared by
    is_part: bool = False  # a number under its unit's name
    is_quoted: bool = False


@dataclass(frozen=True)
class DateReading:
    period: str
    spellings: dict[Form, str]
    earlier: Earlier | None = None
    is_typed: bool = False


Dated = tuple[DateMention, DateReading, Form]


def dates_in(arguments: Arguments) -> list[str]:
    """However they are written."""
    parts = [f"{each.unit} {each.text}" for each in _mentions_in(arguments) if each.is_part]
    texts = [value for _path, value in leaves_in(arguments) if isinstance(value, str)]
    return parts + sorted({each for text in texts for each in values_in(text) if isinstance(each, str)})


def dated(
    arguments: Arguments,
    readings: Sequence[DateReading],
    used: Collection[object],
    is_given: Callable[[DateMention], bool],
) -> list[Dated]:
    """`used` are the periods that are inputs already. `is_given` says whether an earlier result explains a date."""
    mentions = list(_mentions_in(arguments))
    whole = [*_ranges([each for each in mentions if each.unit == "day" and not each.is_part], readings)]
    whole += [found for group in _groups(mentions) for found in _numbered(group, readings)]
    used = [*used, *(reading.period for _mention, reading, _form in whole)]
    rest = [each for each in mentions if not any(each is found[0] for found in whole)]
    alone = [(each, _alone(each, readings, used, is_given(each))) for each in rest]
    is_torn = any(not found and _is_bound(each) and not is_given(each) for each, found in alone)
    return whole + [found for _each, found in alone if found and not is_torn]


def readings_of(typed: ValueFinder, today: date) -> list[DateReading]:
    """What the message says, and then what a model may have made of it. The likeliest comes first."""
    relative = [f"this {_UNITS[''.join(found)[0].lower()]}" for found in _TO_DATE.findall(typed.raw)]
    relative += periods_in(typed.raw, today)
    said = {each: span for each in [*relative, *_written_out(typed, today)] if (span := span_of(each, today))}
    ends = () if str(today) in said else ("today", "yesterday")
    so_far = _read([f"{each} to {end}" for end in ends for each in said], today)
    rolling = [each for period in relative if period in said for each in _rolling(said[period])]
    months = [each for period in relative if period in said for each in _months_within(period, said[period], today)]
    as_said = [replace(each, is_typed=True) for each in _read(list(said), today)]
    # On a month's last day, only the words tell "this month" from "this month so far".
    begun = [f"{each} to today" for each in relative if each in said and said[each][1] == today and ends]
    found = [*_read(begun if _SO_FAR.search(typed.raw) else [], today), *as_said, *so_far]
    found += _read(["today", *months, *rolling], today)
    found += _read([*said, *rolling], today, "period")
    return found + _read([*said, *(each.period for each in so_far), *rolling], today, "year")


def _read(periods: Sequence[str], today: date, earlier: Earlier | None = None) -> list[DateReading]:
    found = []
    for period in periods:
        spellings = spellings_of(*moved(span, earlier)) if (span := span_of(period, today)) else {}
        if " to " in period:  # that it is one day or one month just now is chance
            spellings = {form: text for form, text in spellings.items() if form in ("first", "last", "before", "after")}
        found.append(DateReading(period, spellings, earlier))
    return found


def _written_out(typed: ValueFinder, today: date) -> Iterator[str]:
    yield from sorted((each for each in typed.values if isinstance(each, str)), key=lambda each: (-len(each), each))
    for number, name in enumerate(calendar.month_name[1:], 1):
        if re.search(rf"(?ai)\b(?:{name}|{name[:3]})\b|(?<!\d){number}月", typed.raw):
            yield from (f"{today.year + years}-{number:02}" for years in (0, -1, 1))
    yield from sorted(str(each) for each in typed.values if isinstance(each, Decimal) and 1900 < each < 2100)


def _rolling(span: Span) -> list[str]:
    """Models count "the last 7 days" with today or without it, and often take eight."""
    days = (span[1] - span[0]).days + 1
    starts = [(days - 1, "today"), (days, "today"), (days, "yesterday")] if days > 1 else []
    return [f"{start} days ago to {end}" for start, end in starts]


def _months_within(period: str, span: Span, today: date) -> list[str]:
    """Of "the last 3 months". Those of a quarter or a year do not move with each month."""
    if span[1] + timedelta(1) != today.replace(day=1) or span == span_of(period, span[1] + timedelta(32)):
        return []
    return [f"{n} months ago" if n > 1 else "last month" for n in range(1, months_in(*span) + 1)]


def _mentions_in(arguments: Arguments) -> Iterator[DateMention]:
    for path, value in leaves_in(arguments):
        text, unit = str(value), in_words(last_name(path)).lower().rpartition(" ")[2]
        if unit in _UNITS.values() and re.fullmatch(rf"\d{{1,4}}|{_NAMES}", text):
            yield DateMention(path, None, text, unit, "=", is_part=True, is_quoted=isinstance(value, str))
        else:
            yield from (replace(each, span=None) if each.text == text else each for each in _within(text, path))


def _within(text: str, path: Path) -> Iterator[DateMention]:
    parts = {found.span("number"): found for found in _PART.finditer(text) if not is_prose(path)}
    for span, found in parts.items():
        unit = _UNITS[(found["unit"] or found["code"])[0].lower()]
        yield DateMention(
            path, span, found["number"], unit, found["sign"], is_part=True, is_quoted=bool(found["quote"])
        )
    for found in _DATE.finditer(text):
        if found.span(unit := str(found.lastgroup)) not in parts:
            yield DateMention(path, found.span(unit), found[unit], unit, found["sign"] or "")


def _ranges(days: list[DateMention], readings: Sequence[DateReading]) -> Iterator[Dated]:
    while days[1:]:
        found = _range(days[0], days[1], readings) or _range(days[1], days[0], readings)
        yield from found
        days = days[len(found) or 1 :]


def _range(start: DateMention, end: DateMention, readings: Sequence[DateReading]) -> list[Dated]:
    typed_days = [each.spellings.get("day") for each in readings if each.is_typed]
    if "<" in start.sign or ">" in end.sign or (end.sign != "<" and {start.text, end.text} <= set(typed_days)):
        return []
    starts: list[Form] = ["before", "first"] if start.sign == ">" else ["day", "first"]
    ends: list[Form] = ["after"] if end.sign == "<" else ["last", "after"]
    for reading in readings:
        if (first := _form_of(start, reading, starts)) and (last := _form_of(end, reading, ends)):
            return [(start, reading, first), (end, reading, last)]
    return []


def _groups(mentions: Sequence[DateMention]) -> list[list[DateMention]]:
    """Of the numbers that make one date."""
    groups: list[list[DateMention]] = []
    for part in (each for each in mentions if each.is_part):
        if not groups or part.unit in [each.unit for each in groups[-1]]:
            groups.append([])
        groups[-1].append(part)
    # One year for two months would be wrong each January.
    return groups if len({frozenset(each.unit for each in group) for group in groups}) == 1 else []


def _numbered(group: Sequence[DateMention], readings: Sequence[DateReading]) -> list[Dated]:
    units = {each.unit for each in group}
    if units == {"year"} or any(each.sign != "=" for each in group):
        return []
    for reading in readings:
        forms = [_form_of(each, reading, _forms_of_part(each, units)) for each in group]
        if all(forms):
            return [(each, reading, form) for each, form in zip(group, forms, strict=True) if form]
    return []


def _forms_of_part(part: DateMention, units: Collection[str]) -> list[Form]:
    forms: dict[str, list[Form]] = {
        "year": ["year_of_quarter" if "quarter" in units else "year_of_month"],
        "quarter": ["quarter_number"],
        "month": ["month_digits", "month_number", "month_name"] if part.is_quoted else ["month_number"],
    }
    return forms.get(part.unit, [])


def _alone(
    mention: DateMention, readings: Sequence[DateReading], used: Collection[object], is_given: bool
) -> Dated | None:
    """Without its other half there is less to go by, so fewer guesses count."""
    if mention.unit == "year":  # 2000 may be an amount
        readings = [each for each in readings if each.period in used or not each.period.isdigit()]
    may_guess = not is_given and (mention.unit != "year" or mention.is_part)
    forms: list[Form] = ["day", "month", "month_in_words", "year", "first", "last", "after"]
    closest: dict[str, list[Form]] = {"<": ["after"], ">": ["before"]}
    for is_typed in (True, False)[: 1 + may_guess]:
        for form in [*closest.get(mention.sign, ()), *forms[: None if is_typed else -2]]:
            for reading in readings:
                if reading.is_typed == is_typed and _form_of(mention, reading, [form]):
                    return mention, reading, form
    return None


def _form_of(mention: DateMention, reading: DateReading, forms: Sequence[Form]) -> Form | None:
    return next((form for form in forms if reading.spellings.get(form) == mention.text), None)


def _is_bound(mention: DateMention) -> bool:
    """Whether it may be one end of a range, or one part of a date."""
    return not is_prose(mention.at) and (mention.is_part or mention.unit != "year")
