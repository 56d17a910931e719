"""Turns the periods among a repeating schedule's inputs into words, so that they follow the time of each firing."""

from datetime import date
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.text.periods import Span, period_of, periods_in, span_of

# A period that is more steps than this from today's, such as a deadline or a starting day, is not moved.
_REACH = {"month": 120, "quarter": 40, "year": 10, "week": 104, "day": 1}
_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_NEIGHBOURS = {-1: "last", 0: "this", 1: "next"}


def find_fixed_periods(form: dict[str, Any], inputs: Arguments, today: date) -> dict[str, Span]:
    """Returns the period inputs that would be the same at every run, whether they are given or left to the default."""
    fixed = {}
    for name, field in form["properties"].items():
        text = inputs.get(name, field.get("default"))
        if field.get("format") != "period" or not isinstance(text, str) or periods_in(text, today):
            continue
        span = span_of(text, today)
        if span and span == span_of(text, today.replace(day=1, year=today.year - 1)):
            fixed[name] = span
    return fixed


def find_moving_words(form: dict[str, Any], inputs: Arguments, today: date) -> Arguments:
    """Returns words for each fixed period that is a whole month, quarter, year or week, or a day next to today.

    The latest of a unit becomes last, this or next, and the others keep their distance from it. If the user has typed
    that latest one for this schedule, and it is further away, they mean it as it is.
    """
    places = {name: _place_of(span, today) for name, span in find_fixed_periods(form, inputs, today).items()}
    words: Arguments = {}
    for unit in _REACH:
        steps = {name: place[1] for name, place in places.items() if place and place[0] == unit}
        if not steps:
            continue
        latest = max(steps, key=steps.__getitem__)
        shift = max(-1, min(1, steps[latest])) - steps[latest]
        if not shift or _is_default(form, inputs, latest):
            words |= {name: _word(unit, step + shift) for name, step in steps.items()}
    return words


def follow_firings(form: dict[str, Any], inputs: Arguments, today: date) -> Arguments:
    """Returns the inputs with their periods in words. It raises for a recorded period that no words can stand for."""
    moving = inputs | find_moving_words(form, inputs, today)
    for name in find_fixed_periods(form, moving, today):
        if _is_default(form, moving, name):
            raise Invalid(
                _(
                    '%(name)s would be %(period)s at every run. Give words such as "last month", or keep the dates.',
                    name=label(name),
                    period=form["properties"][name]["default"],
                )
            )
    return moving


def _is_default(form: dict[str, Any], inputs: Arguments, name: str) -> bool:
    return name not in inputs or inputs[name] == form["properties"][name].get("default")


def _place_of(span: Span, today: date) -> tuple[str, int] | None:
    """Returns the unit of which the span is a whole one, and how many steps it is from today's."""
    first = span[0]
    years = first.year - today.year
    steps_by_unit = {
        "month": 12 * years + first.month - today.month,
        "quarter": 4 * years + (first.month - 1) // 3 - (today.month - 1) // 3,
        "year": years,
        "week": ((first - today).days + today.weekday()) // 7,
        "day": (first - today).days,
    }
    for unit, steps in steps_by_unit.items():
        if abs(steps) <= _REACH[unit] and span_of(period_of(unit, steps, today), today) == span:
            return unit, steps
    return None


def _word(unit: str, steps: int) -> str:
    if unit == "day":
        return _DAYS[steps]
    if steps in _NEIGHBOURS:
        return f"{_NEIGHBOURS[steps]} {unit}"
    return f"{-steps} {unit}s ago"
