"""A recipe as people are shown it. It leaves out the recorded values that wires replace."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from pydantic import BaseModel

from glassdesk.core.arguments import leaves_in
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS, WORKFLOWS, Arguments, label
from glassdesk.features.routines.plan import TOKEN, Binding, Match, PlannedCall, RoutinePlan, at, is_id, marked
from glassdesk.features.routines.values.dates import dates_in

MAX_NAMED = 10  # in one warning


class ShownWire(BaseModel):
    number: int
    argument: str
    source: str


class ShownStep(BaseModel):
    server: str
    tool: str
    arguments: Arguments  # with each wire's source in its place
    wires: list[ShownWire]
    may_use_model: bool
    warnings: list[str]  # of the dates and ids that stay fixed
    conditions: list[str]  # on which a later run stops


class ShownRecipe(BaseModel):
    input_schema: dict[str, Any]
    steps: list[ShownStep]


def shown(recipe: RoutinePlan) -> ShownRecipe:
    numbers, steps = count(), []
    for step in recipe.steps:
        wires = [ShownWire(number=next(numbers), argument=str(w.at[0]), source=_source(w)) for w in step.wires]
        steps.append(
            ShownStep(
                server=step.server,
                tool=step.tool,
                arguments=marked(step, lambda wire: f"‹{_source(wire)}›"),
                wires=wires,
                may_use_model=step.server == WORKFLOWS or (step.server, step.tool) == (UPLOADS, "summarise_document"),
                warnings=list(_warnings(step)),
                conditions=list(_conditions(step)),
            )
        )
    return ShownRecipe(input_schema=recipe.form, steps=steps)


def recorded_values(recipe: RoutinePlan) -> list[Any]:
    """Of each wire, by its number."""
    values = [(wire, at(step.arguments, wire.at)) for step in recipe.steps for wire in step.wires]
    return [value[slice(*wire.span)] if wire.span else value for wire, value in values]


def _conditions(step: PlannedCall) -> Iterator[str]:
    ties = step.basis.ties if step.basis else []
    if values := [tie.what for tie in ties if tie.what]:
        yield _(
            "The model chose or worked out these, so a run stops if what it went by has changed: %(values)s",
            values=_listed(values),
        )
    if any(not tie.what and tie.view in ("standings", "order") for tie in ties):
        yield _(
            "A run stops if what this text quotes is ranked otherwise, or if a list that it quotes has other items."
        )
    if any(tie.view == "flags" for tie in ties):
        yield _(
            "A run stops if a yes or no, a status or a unit beside what this text quotes has changed. Its words are "
            "sent with any figure, so see that they pass no judgement on one."
        )
    if any(tie.view == "uniform" for tie in ties):
        yield _("This takes all items of a list, so a run stops if they differ in a state that all of them shared.")
    if any(tie.view == "verdict" and not tie.what for tie in ties):
        yield _("This takes nothing from the reads before it, so a run stops if their results have changed.")
    if any(tie.view == "condition" for tie in ties):
        yield _('This was asked for with an "if", so a run stops if any result before it has changed.')


def _warnings(step: PlannedCall) -> Iterator[str]:
    fixed = marked(step, lambda _wire: "‹›")
    if dates := dates_in(fixed):
        yield _("These dates stay fixed, whenever it runs: %(values)s", values=_listed(dates))
    ids = [word for _path, value in leaves_in(fixed) for word in TOKEN.findall(str(value)) if is_id(word)]
    if ids := ids + [match.value for wire in step.wires for match in wire.matches if not match.input]:
        yield _("These stay fixed, so every run uses the same ones: %(values)s", values=_listed(ids))


def _listed(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(values))
    return ", ".join(distinct[:MAX_NAMED]) + (", …" if distinct[MAX_NAMED:] else "")


def _source(wire: Binding) -> str:
    if wire.input:
        return _input_source(wire, wire.input)
    step = _("step %(n)d", n=(wire.step or 0) + 1)
    places = [_place(wire, depth, key) for depth, key in enumerate(wire.path or ())]
    if wire.behind is not None:
        places.append(_('the id after "%(words)s"', words=wire.behind.strip()) if wire.behind else _("its only id"))
    return f"{step}: {' '.join(places)}" if places else _("the result of %(step)s", step=step)


def _input_source(wire: Binding, name: str) -> str:
    earlier = {"period": _("the period before"), "year": _("a year earlier")}
    parts = {"first": _("its first day"), "last": _("its last day")}
    parts |= {"before": _("the day before"), "after": _("the day after")}
    parts |= dict.fromkeys(("year_of_month", "year_of_quarter"), _("its year"))
    parts |= dict.fromkeys(("month_number", "month_digits", "quarter_number"), _("its number"))
    words = [_("input %(name)s", name=label(name)), earlier.get(wire.earlier or ""), parts.get(wire.form)]
    return ", ".join(filter(None, words))


def _place(wire: Binding, depth: int, key: str | int) -> str:
    if isinstance(key, str):
        return label(key)
    if depth not in wire.picks:
        return f"#{key + 1}"
    if matches := wire.picks[depth]:
        return f"({', '.join(map(_condition, matches))})"
    return _("(all)") if wire.form == "list" and depth == max(wire.picks) else _("(the only one)")


def _condition(match: Match) -> str:
    wanted = _("input %(name)s", name=label(match.input)) if match.input else match.value
    return " = ".join(filter(None, [" ".join(label(str(key)) for key in match.field), wanted]))
