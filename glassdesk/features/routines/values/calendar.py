"""Ties a recipe's step to the day or the period for which it was written, where no wire moves it along."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta

from glassdesk.core.arguments import leaves_in
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, Tie, is_prose, marked
from glassdesk.text.figures import values_in
from glassdesk.text.periods import span_of
from glassdesk.text.value_finder import ValueFinder

_MONTH = re.compile(rf"\b(?:{'|'.join(calendar.month_name[1:])})\b|(?<!\d)(?:1[0-2]|[1-9])月")
# A date that is further from the recorded day is a landmark, and was not counted from that day.
_NEAR = timedelta(400)


def months_named(text: str) -> list[str]:
    return _MONTH.findall(text)


def ties_to_the_calendar(
    step: PlannedCall, recipe: RoutinePlan, typed: ValueFinder, day: date, facts: ValueFinder
) -> Iterator[Tie]:
    """`day` is when it was recorded, and `facts` are the results before it."""
    periods = {each.name: span_of(str(each.default), day) for each in recipe.inputs if each.kind == "period"}
    for path, value in leaves_in(marked(step, lambda _wire: "‹›")):
        for written in values_in(str(value)):
            if isinstance(written, str) and _is_counted_from(day, written, typed) and not facts.holds(written):
                yield Tie(view="day", source=Binding(at=[]), what=written)
        for month in months_named(str(value)) if is_prose(path) else ():
            for name, span in periods.items():
                if span and month in _names_of(span[0]):
                    yield Tie(view="value", source=Binding(at=[], input=name), what=month)

    for name, span in periods.items():
        forms = {wire.form for wire in step.wires if wire.input == name and not is_prose(wire.at)}
        if span and forms and forms <= {"first", "before"} and is_current(span[1], day):
            yield Tie(view="open", source=Binding(at=[], input=name))


def is_current(last_day: date, today: date) -> bool:
    """Tells whether a period lasts until now, so that a query needs only its start."""
    return last_day >= today - timedelta(1)


def _is_counted_from(day: date, written: str, typed: ValueFinder) -> bool:
    """Tells whether the model must have worked this day or month out from the day of the chat."""
    try:
        then = date.fromisoformat(written if len(written) == 10 else f"{written}-01")
    except ValueError:
        return False
    is_named = any(typed.holds(each) for each in (written, written[:7], then.year, *_names_of(then)))
    return abs(then - day) <= _NEAR and not is_named


def _names_of(day: date) -> tuple[str, str]:
    return calendar.month_name[day.month], f"{day.month}月"
