"""A recipe as people are shown it. It leaves out the values that the recorded run's results had."""

from itertools import count
from typing import Any

from pydantic import BaseModel

from glassdesk.core.i18n import _
from glassdesk.core.recipes import Recipe, Wire, at, wired
from glassdesk.core.tools import UPLOADS, WORKFLOWS, Arguments, label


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


class ShownRecipe(BaseModel):
    input_schema: dict[str, Any]
    steps: list[ShownStep]


def shown(recipe: Recipe) -> ShownRecipe:
    numbers, steps = count(), []
    for step in recipe.steps:
        marks = [(wire.model_copy(update={"form": "same"}), f"‹{_source(wire)}›") for wire in step.wires]
        wires = [ShownWire(number=next(numbers), argument=str(w.at[0]), source=_source(w)) for w in step.wires]
        uses_model = step.server == WORKFLOWS or (step.server, step.tool) == (UPLOADS, "summarise_document")
        arguments = wired(step.arguments, marks)
        steps.append(
            ShownStep(server=step.server, tool=step.tool, arguments=arguments, wires=wires, may_use_model=uses_model)
        )
    return ShownRecipe(input_schema=recipe.form, steps=steps)


def recorded_values(recipe: Recipe) -> list[Any]:
    """Of each wire, by its number."""
    values = [(wire, at(step.arguments, wire.at)) for step in recipe.steps for wire in step.wires]
    return [value[slice(*wire.span)] if wire.span else value for wire, value in values]


def _source(wire: Wire) -> str:
    if wire.input:
        parts = {"first": _("its first day"), "last": _("its last day"), "after": _("the day after")}
        return ", ".join(filter(None, [_("input %(name)s", name=label(wire.input)), parts.get(wire.form)]))
    step = _("step %(n)d", n=(wire.step or 0) + 1)
    places = [f"#{key + 1}" if isinstance(key, int) else label(key) for key in wire.path or ()]
    return f"{step}: {' '.join(places)}" if places else _("the result of %(step)s", step=step)
