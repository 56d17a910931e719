"""Describes a routine's plan for people. The description leaves out the recorded values that bindings replace."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from pydantic import BaseModel

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import UPLOADS, WORKFLOWS
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.features.routines.plan import (
    TOKEN,
    Binding,
    Match,
    PlannedCall,
    RoutinePlan,
    fixed_arguments_of,
    is_id,
    mark_bindings,
    recorded_value_of,
)
from glassdesk.features.routines.values.date_mentions import dates_in

MAX_VALUES_IN_WARNING = 10


# The API calls a plan a recipe and a binding a wire, and these classes' names stand in /openapi.json.
class ShownWire(BaseModel):
    number: int
    argument: str
    source: str


class ShownStep(BaseModel):
    server: str
    tool: str
    arguments: Arguments  # Each bound value is replaced by the name of its source.
    wires: list[ShownWire]
    may_use_model: bool
    warnings: list[str]  # These name the dates and ids that stay fixed.
    conditions: list[str]  # These say when a later run stops.


class ShownRecipe(BaseModel):
    input_schema: dict[str, Any]
    steps: list[ShownStep]


def describe_plan(plan: RoutinePlan) -> ShownRecipe:
    numbers = count()  # Bindings are numbered through all steps.
    steps = [_describe_step(step, numbers) for step in plan.steps]
    return ShownRecipe(input_schema=plan.input_schema, steps=steps)


def list_recorded_values(plan: RoutinePlan) -> list[Any]:
    """Lists the value that each binding replaces, in the order of their numbers."""
    return [recorded_value_of(step, binding) for step in plan.steps for binding in step.wires]


def _describe_step(step: PlannedCall, numbers: Iterator[int]) -> ShownStep:
    bindings = [
        ShownWire(number=next(numbers), argument=str(binding.at[0]), source=_describe_source(binding))
        for binding in step.wires
    ]
    return ShownStep(
        server=step.server,
        tool=step.tool,
        arguments=mark_bindings(step, lambda binding: f"‹{_describe_source(binding)}›"),
        wires=bindings,
        may_use_model=step.server == WORKFLOWS or (step.server, step.tool) == (UPLOADS, "summarise_document"),
        warnings=list(_warnings_for(step)),
        conditions=list(_conditions_for(step)),
    )


def _conditions_for(step: PlannedCall) -> Iterator[str]:
    if not step.basis:
        return
    ties = step.basis.ties
    values = [tie.what for tie in ties if tie.what]
    if values:
        yield _(
            "The model chose or worked out these, so a run stops if what it went by has changed: %(values)s",
            values=_join_values(values),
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


def _warnings_for(step: PlannedCall) -> Iterator[str]:
    fixed = fixed_arguments_of(step)
    dates = dates_in(fixed)
    if dates:
        yield _("These dates stay fixed, whenever it runs: %(values)s", values=_join_values(dates))
    ids = [word for _path, value in find_leaves_with_paths(fixed) for word in TOKEN.findall(str(value)) if is_id(word)]
    ids += [match.value for binding in step.wires for match in binding.matches if not match.input]
    if ids:
        yield _("These stay fixed, so every run uses the same ones: %(values)s", values=_join_values(ids))


def _join_values(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(values))
    if len(distinct) > MAX_VALUES_IN_WARNING:
        distinct = [*distinct[:MAX_VALUES_IN_WARNING], "…"]
    return ", ".join(distinct)


def _describe_source(binding: Binding) -> str:
    if binding.input:
        return _describe_input(binding, binding.input)
    step = _("step %(n)d", n=(binding.step or 0) + 1)
    places = [_describe_key(binding, depth, key) for depth, key in enumerate(binding.path or ())]
    if binding.behind:
        places.append(_('the id after "%(words)s"', words=binding.behind.strip()))
    elif binding.behind == "":
        places.append(_("its only id"))
    if not places:
        return _("the result of %(step)s", step=step)
    return f"{step}: {' '.join(places)}"


def _describe_input(binding: Binding, name: str) -> str:
    earlier = {"period": _("the period before"), "year": _("a year earlier")}
    parts = {"first": _("its first day"), "last": _("its last day")}
    parts |= {"before": _("the day before"), "after": _("the day after")}
    parts |= dict.fromkeys(("year_of_month", "year_of_quarter"), _("its year"))
    parts |= dict.fromkeys(("month_number", "month_digits", "quarter_number"), _("its number"))
    words = [_("input %(name)s", name=label(name))]
    if binding.earlier:
        words.append(earlier[binding.earlier])
    if binding.form in parts:
        words.append(parts[binding.form])
    return ", ".join(words)


def _describe_key(binding: Binding, depth: int, key: str | int) -> str:
    """Describes one key of a binding's path: a field by its name, and a list's item by how it is chosen."""
    if isinstance(key, str):
        return label(key)
    if depth not in binding.picks:
        return f"#{key + 1}"
    matches = binding.picks[depth]
    if matches:
        return f"({', '.join(map(_describe_match, matches))})"
    if binding.form == "list" and depth == max(binding.picks):
        return _("(all)")
    return _("(the only one)")


def _describe_match(match: Match) -> str:
    field = " ".join(label(str(key)) for key in match.field)
    wanted = _("input %(name)s", name=label(match.input)) if match.input else match.value
    return " = ".join(filter(None, [field, wanted]))
