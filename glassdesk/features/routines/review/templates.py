"""Writes a step's text as a template with fields such as {{input.period}} and {{step2.total}}, and reads it back.

These functions read SQL, so they must be called in a thread.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import get_args

from glassdesk.core.arguments import Path
from glassdesk.core.builtin_servers import DATA
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import SHORT_ID_LENGTH
from glassdesk.features.routines.filling import (
    NUMBER_FORMATS,
    fill_arguments,
    format_value,
    recorded_value_of,
    value_at,
)
from glassdesk.features.routines.inputs import Input
from glassdesk.features.routines.plan import Binding, Form, PlannedCall, RoutinePlan, is_prose
from glassdesk.features.routines.values.code import Language, language_of
from glassdesk.features.routines.values.literals import find_literals
from glassdesk.features.routines.values.periods import PeriodForm, read_period, spellings_of

_FIELD = re.compile(r"\{\{\s*((?:input\.|step\d)[^{}|]*?)\s*(?:\|\s*(\w+)\s*)?\}\}")
_PERIOD_FORMS: list[Form] = [form for each in get_args(PeriodForm) for form in get_args(each)]
_NAMED_FORMS = [*_PERIOD_FORMS, *NUMBER_FORMATS]
_ROW_FIELD = re.compile(r"step(\d{1,4})\.(?:row([1-9]\d{0,3})\.)?(\w+)")


def write_template(step: PlannedCall, path: Path, with_offers: bool = False) -> str:
    """Writes the text at this path. `with_offers` puts in the fields that were guessed for a text of the model's."""
    bindings = _list_parts(step, path, with_offers)
    marks = [(binding.model_copy(update={"form": "same"}), _write_field(binding)) for binding in bindings]
    return str(value_at(fill_arguments(step.arguments, marks), path))


def list_field_names(plan: RoutinePlan, index: int) -> list[str]:
    """Lists the fields that a text of this step can take."""
    names = [f"input.{each.name}" for each in plan.inputs if each.kind != "secret"]
    names += [_name_of(field) for step in plan.steps[:index] for field in step.fields]
    return ["{{" + name + "}}" for name in dict.fromkeys(names)]


def read_template(plan: RoutinePlan, index: int, path: Path, template: str, today: date) -> None:
    """Puts a template in the place of a step's text, with a binding for each field. A new input's name adds it."""
    step = plan.steps[index]
    known = {_name_of(field): (field, None) for earlier in plan.steps[:index] for field in earlier.fields}
    parts = _list_parts(step, path, with_offers=True)
    in_text = {_name_of(each): (each, recorded_value_of(step, each)) for each in parts}
    text = ""
    bindings = []
    position = 0
    for found in _FIELD.finditer(template):
        source, recorded = in_text.get(found[1]) or known.get(found[1]) or (_find_field(plan, index, found[1]), None)
        binding = source.model_copy(update={"at": path, "form": _read_form(found[2], source, plan, today)})
        if recorded is None or (binding.form != source.form and found[2]):
            binding.is_added = True
            recorded = _make_sample(binding, plan, today)
        text += template[position : found.start()]
        binding.span = (len(text), len(text) + len(str(recorded)))
        bindings.append(binding)
        text += str(recorded)
        position = found.end()
    text += template[position:]
    _fit_forms(bindings, text, language_of(step.server, step.tool, path), plan)
    value = _as_recorded_type(text, value_at(step.arguments, path), bindings)
    step.arguments = fill_arguments(step.arguments, [(Binding(at=path), value)])
    step.wires = [binding for binding in step.wires if binding.at != path] + bindings


def _list_parts(step: PlannedCall, path: Path, with_offers: bool) -> list[Binding]:
    here = step.bindings_at(path)
    offers = [offer for binding in here if binding.rewrite and with_offers for offer in binding.offers]
    return [binding for binding in here if not binding.replaces_a_text] + offers


def _write_field(binding: Binding) -> str:
    form = f"|{binding.form}" if binding.form in _NAMED_FORMS and binding.form != "number" else ""
    return "{{" + _name_of(binding) + form + "}}"


def _name_of(binding: Binding) -> str:
    if binding.input:
        earlier = f".{binding.earlier}_before" if binding.earlier else ""
        return f"input.{binding.input}{earlier}"
    words = [f"step{(binding.step or 0) + 1}"]
    if binding.file is not None:
        words.append(f"file{binding.file + 1}")
    for depth, key in enumerate(binding.path or ()):
        if isinstance(key, str):
            if (depth, key) != (0, "rows"):
                words.append(key)
        elif binding.rule:
            words.append("_".join([binding.rule, *map(str, binding.by)]))
        elif depth in binding.picks:
            words += [f"where_{match.input or match.value}" for match in binding.picks[depth]]
        else:
            words.append(f"row{key + 1}")
    if binding.behind is not None:
        words.append(f"id_after_{binding.behind.strip()}")
    elif binding.path == []:
        words.append("text")
    return re.sub(r"[{}|\s]", "_", ".".join(words))


def _find_field(plan: RoutinePlan, index: int, name: str) -> Binding:
    """Reads a field that the recording does not know: an input, a result's id, or a column of an edited query."""
    input_name = name.removeprefix("input.")
    if input_name != name and re.fullmatch(r"\w{1,60}", input_name):
        if not any(each.name == input_name for each in plan.inputs):
            plan.inputs.append(Input(name=input_name, default="", kind="chosen"))
        if plan.input_named(input_name).kind != "secret":
            return Binding(at=[], input=input_name)
    found = _ROW_FIELD.fullmatch(name)
    for earlier, step in enumerate(plan.steps[:index]):
        if name == f"step{earlier + 1}":
            return Binding(at=[], step=earlier)
        if found and int(found[1]) == earlier + 1 and step.server == DATA:
            picks: dict[int, list[object]] = {} if found[2] else {1: []}
            return Binding(at=[], step=earlier, path=["rows", int(found[2] or 1) - 1, found[3]], picks=picks)
    names = ", ".join(list_field_names(plan, index)[:20]) or "-"
    raise Invalid(_("There is no field %(name)s. There are: %(names)s", name="{{" + name[:100] + "}}", names=names))


def _read_form(named: str | None, source: Binding, plan: RoutinePlan, today: date) -> Form:
    is_period = source.input is not None and plan.input_named(source.input).kind == "period"
    allowed: Iterable[str] = _PERIOD_FORMS if is_period else NUMBER_FORMATS
    if named and named not in allowed:
        raise Invalid(_("A field cannot be written as %(form)s. Use: %(forms)s", form=named, forms=", ".join(allowed)))
    if named:
        return named  # type: ignore[return-value]
    if not is_period:
        return "text"
    span = read_period(str(plan.input_named(source.input).default), today)
    spellings = spellings_of(*span) if span else {}
    whole_forms: tuple[Form, ...] = ("day", "month", "year")
    for form in whole_forms:
        if form in spellings:
            return form
    raise Invalid(
        _("Write a longer period by its ends, as in %(example)s.", example=f"{{{{input.{source.input}|first}}}}")
    )


def _make_sample(binding: Binding, plan: RoutinePlan, today: date) -> str:
    """Returns what stands in the stored text for a new field, so that a query can still be parsed."""
    if not binding.input:
        return "0" * SHORT_ID_LENGTH if binding.path is None else "0"
    if plan.input_named(binding.input).kind != "period" and binding.form not in NUMBER_FORMATS:
        return "0"
    try:
        return format_value(plan.input_value_for(binding, today), binding.form)
    except (TypeError, ValueError):
        raise Invalid(f"{binding.input}: " + _("this must be %(wanted)s.", wanted=_("a number"))) from None


def _fit_forms(bindings: Sequence[Binding], text: str, language: Language | None, plan: RoutinePlan) -> None:
    """Gives each field the form in which no value can change what a query, code or a command does."""
    literals = find_literals(text, language) if language else []
    quoted = [literal.span for literal in literals if isinstance(literal.value, str)]
    for binding in bindings:
        start, end = binding.span or (0, 0)
        is_results_id = binding.step is not None and binding.path is None and binding.file is None
        if binding.form != "text" or is_results_id:
            continue
        if language and any(first <= start and end <= last for first, last in quoted):
            binding.form = language
        elif language:
            binding.form = "number"
            _require_number(binding, plan)
        elif not is_prose(binding.at) and binding.file is None and (start, end) != (0, len(text)):
            is_file = binding.input is not None and plan.input_named(binding.input).kind == "file"
            binding.form = "text" if is_file else "id"


def _require_number(binding: Binding, plan: RoutinePlan) -> None:
    if not binding.input:
        return
    source = plan.input_named(binding.input)
    if source.kind == "chosen" and source.default == "":
        source.default = 0
    if type(source.default) not in (int, float):
        raise Invalid(_("%(name)s is a text, so put it in single quotes.", name="{{input." + source.name + "}}"))


def _as_recorded_type(text: str, recorded: object, bindings: Sequence[Binding]) -> object:
    """Returns the text, or the number that it spells if the argument is a number. One field may fill all of it."""
    if len(bindings) == 1 and bindings[0].span == (0, len(text)):
        bindings[0].span = None
        if not isinstance(recorded, str):
            if bindings[0].form == "text":
                bindings[0].form = "same"
            return recorded
    if isinstance(recorded, str):
        return text
    if bindings or not re.fullmatch(r"-?\d{1,40}(?:\.\d{1,40})?", text.strip()):
        raise Invalid(_("%(field)s must be %(wanted)s.", field=text[:100], wanted=_("a number")))
    return float(text) if "." in text else int(text)
