"""Explains each date in a call's arguments by a period of the user's message.

The two ends of a range, or a year and its month, follow one period together or else stay fixed together.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import Form, is_prose
from glassdesk.features.routines.values.date_mentions import DateMention, mentions_in
from glassdesk.features.routines.values.date_readings import DateReading

# A date that stands alone is tried in these forms, in this order. Fewer count for a period that is only guessed.
_GUESSED_FORMS: list[Form] = ["day", "month", "month_in_words", "year", "first"]
_TYPED_FORMS: list[Form] = [*_GUESSED_FORMS, "last", "after"]
_FORMS_BY_SIGN: dict[str, list[Form]] = {"<": ["after"], ">": ["before"]}


class ExplainedDate(NamedTuple):
    """The mention is the reading's period, written in this form."""

    mention: DateMention
    reading: DateReading
    form: Form


def explain_dates(
    arguments: Arguments,
    readings: Sequence[DateReading],
    used_periods: Collection[object],
    is_from_a_result: Callable[[DateMention], bool],
) -> list[ExplainedDate]:
    """Returns the dates that one of the readings explains. `used_periods` are those that are inputs already."""
    mentions = list(mentions_in(arguments))
    days = [mention for mention in mentions if mention.unit == "day" and not mention.is_part]
    together = list(_explain_ranges(days, readings))
    for group in _group_parts(mentions):
        together += _explain_parts(group, readings)

    used_periods = [*used_periods, *(date.reading.period for date in together)]
    alone = []
    for mention in mentions:
        if any(mention is date.mention for date in together):
            continue
        has_other_source = is_from_a_result(mention)
        explained = _explain_alone(mention, readings, used_periods, has_other_source)
        if explained:
            alone.append(explained)
        elif _may_have_a_partner(mention) and not has_other_source:
            # This one stays fixed, so its partner must too, and that may be any of the others that stand alone.
            return together
    return together + alone


def _explain_ranges(days: list[DateMention], readings: Sequence[DateReading]) -> Iterator[ExplainedDate]:
    """Explains each two neighbouring days that are the ends of one period, in either order."""
    while len(days) > 1:
        ends = _explain_range(days[0], days[1], readings) or _explain_range(days[1], days[0], readings)
        if ends:
            yield from ends
            days = days[2:]
        else:
            days = days[1:]


def _explain_range(start: DateMention, end: DateMention, readings: Sequence[DateReading]) -> list[ExplainedDate]:
    if "<" in start.sign or ">" in end.sign:
        return []
    typed_days = [reading.spellings.get("day") for reading in readings if reading.is_typed]
    are_both_typed = start.text in typed_days and end.text in typed_days
    if are_both_typed and end.sign != "<":  # Each of them becomes an input of its own.
        return []
    start_forms: list[Form] = ["before", "first"] if start.sign == ">" else ["day", "first"]
    end_forms: list[Form] = ["after"] if end.sign == "<" else ["last", "after"]
    for reading in readings:
        start_form = _form_of(start, reading, start_forms)
        end_form = _form_of(end, reading, end_forms)
        if start_form and end_form:
            return [ExplainedDate(start, reading, start_form), ExplainedDate(end, reading, end_form)]
    return []


def _group_parts(mentions: Sequence[DateMention]) -> list[list[DateMention]]:
    """Groups the numbers that make one date, such as a year and a month."""
    groups: list[list[DateMention]] = []
    for mention in mentions:
        if not mention.is_part:
            continue
        if not groups or any(part.unit == mention.unit for part in groups[-1]):
            groups.append([])
        groups[-1].append(mention)
    # All groups must have the same units, since one year for two months would be wrong each January.
    unit_sets = {frozenset(part.unit for part in group) for group in groups}
    return groups if len(unit_sets) == 1 else []


def _explain_parts(group: Sequence[DateMention], readings: Sequence[DateReading]) -> list[ExplainedDate]:
    units = {part.unit for part in group}
    if units == {"year"} or any(part.sign != "=" for part in group):
        return []
    for reading in readings:
        forms = [_form_of(part, reading, _forms_for_part(part, units)) for part in group]
        if all(forms):
            return [ExplainedDate(part, reading, form) for part, form in zip(group, forms, strict=True) if form]
    return []


def _forms_for_part(part: DateMention, units: Collection[str]) -> list[Form]:
    match part.unit:
        case "year" if "quarter" in units:
            return ["year_of_quarter"]
        case "year":
            return ["year_of_month"]
        case "quarter":
            return ["quarter_number"]
        case "month" if part.is_quoted:
            return ["month_digits", "month_number", "month_name"]
        case "month":
            return ["month_number"]
    return []


def _explain_alone(
    mention: DateMention, readings: Sequence[DateReading], used_periods: Collection[object], has_other_source: bool
) -> ExplainedDate | None:
    """Explains a date that has no partner. There is less to go by then, so fewer guesses count."""
    if mention.unit == "year":  # A 2000 in the message may be an amount.
        readings = [reading for reading in readings if reading.period in used_periods or not reading.period.isdigit()]
    sign_forms = _FORMS_BY_SIGN.get(mention.sign, [])
    typed = [reading for reading in readings if reading.is_typed]
    explained = _find_explanation(mention, typed, sign_forms + _TYPED_FORMS)
    if explained or has_other_source or _is_bare_year(mention):
        return explained
    guessed = [reading for reading in readings if not reading.is_typed]
    return _find_explanation(mention, guessed, sign_forms + _GUESSED_FORMS)


def _find_explanation(
    mention: DateMention, readings: Sequence[DateReading], forms: Sequence[Form]
) -> ExplainedDate | None:
    for form in forms:
        for reading in readings:
            if reading.spellings.get(form) == mention.text:
                return ExplainedDate(mention, reading, form)
    return None


def _form_of(mention: DateMention, reading: DateReading, forms: Sequence[Form]) -> Form | None:
    return next((form for form in forms if reading.spellings.get(form) == mention.text), None)


def _is_bare_year(mention: DateMention) -> bool:
    return mention.unit == "year" and not mention.is_part


def _may_have_a_partner(mention: DateMention) -> bool:
    """Tells whether a mention may be one end of a range, or one part of a date."""
    return not is_prose(mention.at) and not _is_bare_year(mention)
