"""Ties a plan's step to the day or the period for which it was written, where no binding moves it along."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, Tie, fixed_arguments_of, is_prose
from glassdesk.text.figures import values_in
from glassdesk.text.periods import Span, span_of
from glassdesk.text.value_finder import ValueFinder

_MONTH = re.compile(rf"\b(?:{'|'.join(calendar.month_name[1:])})\b|(?<!\d)(?:1[0-2]|[1-9])月")
# A date that is further than this from the recorded day is a landmark, and was not counted from that day.
_NEAR = timedelta(400)


def months_named_in(text: str) -> list[str]:
    return _MONTH.findall(text)


def tie_to_the_calendar(
    step: PlannedCall, plan: RoutinePlan, typed: ValueFinder, day: date, facts: ValueFinder
) -> Iterator[Tie]:
    """Yields a step's ties to the calendar. `day` is when it was recorded, and `facts` are the results before it."""
    periods = {each.name: span_of(str(each.default), day) for each in plan.inputs if each.kind == "period"}
    for path, value in find_leaves_with_paths(fixed_arguments_of(step)):
        for written in values_in(str(value)):
            if isinstance(written, str) and _is_counted_from(day, written, typed) and not facts.holds(written):
                yield Tie(view="day", source=Binding(at=[]), what=written)
        if is_prose(path):
            yield from _tie_month_names(str(value), periods)

    for name, span in periods.items():
        forms = {binding.form for binding in step.wires if binding.input == name and not is_prose(binding.at)}
        takes_only_the_start = bool(forms) and forms <= {"first", "before"}
        if span and takes_only_the_start and is_current(span[1], day):
            yield Tie(view="open", source=Binding(at=[], input=name))


def is_current(last_day: date, today: date) -> bool:
    """Tells whether a period lasts until now, so that a query needs only its start."""
    return last_day >= today - timedelta(1)


def _tie_month_names(text: str, periods: dict[str, Span | None]) -> Iterator[Tie]:
    """Ties each month that a text names to the inputs whose period begins in that month."""
    for month in months_named_in(text):
        for name, span in periods.items():
            if span and month in _month_names_of(span[0]):
                yield Tie(view="value", source=Binding(at=[], input=name), what=month)


def _is_counted_from(day: date, written: str, typed: ValueFinder) -> bool:
    """Tells whether the model must have worked this day or month out from the day of the chat."""
    try:
        then = date.fromisoformat(written if len(written) == 10 else f"{written}-01")
    except ValueError:
        return False
    is_named = any(typed.holds(each) for each in (written, written[:7], then.year, *_month_names_of(then)))
    return abs(then - day) <= _NEAR and not is_named


def _month_names_of(day: date) -> tuple[str, str]:
    return calendar.month_name[day.month], f"{day.month}月"
