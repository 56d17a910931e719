"""Makes the changes that a routine's owner asks for. It reads SQL, so it must be called in a thread."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.files.following import tables_named_by
from glassdesk.features.routines.files.recorded import add_file_inputs
from glassdesk.features.routines.filling import value_at
from glassdesk.features.routines.plan import Binding, PlannedCall, Premise, Rewrite, RoutinePlan, spans_of
from glassdesk.features.routines.recording.chat import brings_facts
from glassdesk.features.routines.recording.recorder import is_for_people
from glassdesk.features.routines.review.templates import read_template
from glassdesk.features.routines.values.figures import SpanSet, find_figures_and_months
from glassdesk.features.routines.values.references import CELL, PLACEMENT
from glassdesk.store.tables.files import UploadRow

MAX_TEXT_LENGTH = 200_000


@dataclass(frozen=True)
class TextEdit:
    step: int  # This is its index.
    at: Path
    template: str | None  # Without one, the model writes the text afresh at each run.


@dataclass(frozen=True)
class Review:
    """A review names bindings and premises by their numbers in the plan as its owner was shown it."""

    fixed: Collection[int] = ()
    rules: Mapping[int, int] = field(default_factory=dict)  # Each binding takes its offer of this index.
    edits: Sequence[TextEdit] = ()
    defaults: Arguments = field(default_factory=dict)
    is_complete: bool = False  # The owner has seen all that a migration has added, and keeps the rest of it.


def number_wires(plan: RoutinePlan) -> Iterator[tuple[int, PlannedCall, Binding | Premise]]:
    """Numbers the bindings through all steps, and then the premises."""
    wires: list[tuple[PlannedCall, Binding | Premise]] = [(step, each) for step in plan.steps for each in step.wires]
    wires += [(step, each) for step in plan.steps for each in step.premises]
    for number, (step, wire) in enumerate(wires):
        yield number, step, wire


def can_be_fixed(wire: Binding | Premise, plan: RoutinePlan) -> bool:
    """Tells whether the recorded value can stay. That of a secret is not stored, and a file's tables follow it."""
    if isinstance(wire, Premise):
        return True
    is_always_given = wire.input is not None and plan.input_named(wire.input).kind in ("secret", "file")
    return not is_always_given and not wire.is_added


def list_editable_paths(step: PlannedCall, plan: RoutinePlan) -> list[Path]:
    """Lists the texts and numbers that are not a secret, nor items of a list that is filled as one."""
    secrets = plan.input_names_of("secret")
    closed = [binding for binding in step.wires if binding.input in secrets or binding.form == "list"]
    paths = [path for path, _value in find_leaves_with_paths(step.arguments)]
    return [path for path in paths if not any(binding.covers(path) for binding in closed)]


def list_sources(plan: RoutinePlan, index: int) -> list[int]:
    return [earlier for earlier, step in enumerate(plan.steps[:index]) if brings_facts(step.server, step.tool)]


def apply_review(before: RoutinePlan, review: Review, uploads: list[UploadRow], today: date) -> RoutinePlan:
    """Returns a copy of the plan with the review's changes."""
    plan = before.model_copy(deep=True, update={"revision": before.revision + 1})
    wires = {number: (step, wire) for number, step, wire in number_wires(plan)}
    for number, offer in review.rules.items():
        _adopt_rule(*_get_wire(wires, number), offer)
    for number in review.fixed:
        step, wire = _get_wire(wires, number)
        if can_be_fixed(wire, plan):
            step.wires = [each for each in step.wires if each is not wire]
            step.premises = [each for each in step.premises if each is not wire]
    for edit in review.edits:
        _edit_text(plan, edit, today)
    if review.edits:
        add_file_inputs(plan, uploads)
    drop_unused_inputs(plan)
    _set_defaults(plan, review.defaults)
    if not _is_as_approved(plan, before, review):
        plan.kept_digest = ""
    if review.is_complete:
        for _number, _step, wire in number_wires(plan):
            wire.is_unreviewed = False
    return plan


def drop_unused_inputs(plan: RoutinePlan) -> None:
    used = {binding.input for binding in plan.bindings}
    used |= {match.input for binding in plan.bindings for match in binding.matches}
    tables = {name for step in plan.steps for name in tables_named_by(step)}
    used |= {each.name for each in plan.file_inputs if any(table.name in tables for table in each.tables)}
    plan.inputs = [each for each in plan.inputs if each.name in used]


def _get_wire(
    wires: Mapping[int, tuple[PlannedCall, Binding | Premise]], number: int
) -> tuple[PlannedCall, Binding | Premise]:
    if number not in wires:
        raise Invalid(_("This routine has no wire with the number %(n)d.", n=number))
    return wires[number]


def _adopt_rule(step: PlannedCall, wire: Binding | Premise, offer: int) -> None:
    if isinstance(wire, Premise) or wire.rewrite or not 0 <= offer < len(wire.offers):
        raise Invalid(_("rules: choose one of the rules that the wire lists."))
    rule = wire.offers[offer].model_copy(update={"at": wire.at, "span": wire.span})
    step.wires = [rule if each is wire else each for each in step.wires]


def _edit_text(plan: RoutinePlan, edit: TextEdit, today: date) -> None:
    step = plan.steps[edit.step] if 0 <= edit.step < len(plan.steps) else None
    if step is None or edit.at not in list_editable_paths(step, plan):
        raise Invalid(_("edits: step %(n)d has no text to edit there.", n=edit.step + 1))
    if edit.template is None:
        _have_rewritten(plan, edit.step, edit.at)
        return
    if not edit.template.strip() or len(edit.template) > MAX_TEXT_LENGTH:
        raise Invalid(_("A text takes 1 to %(n)d characters.", n=MAX_TEXT_LENGTH))
    read_template(plan, edit.step, edit.at, edit.template, today)


def _have_rewritten(plan: RoutinePlan, index: int, path: Path) -> None:
    step = plan.steps[index]
    text = value_at(step.arguments, path)
    here = step.bindings_at(path)
    if any(binding.rewrite for binding in here):
        return
    if not isinstance(text, str) or not is_for_people(step.server, path) or not list_sources(plan, index):
        raise Invalid(_("The model can write only a text for people, from the results of earlier steps."))
    step.wires = [binding for binding in step.wires if binding.at != path or binding.span]
    taken = SpanSet(text, spans_of(here))
    for found in PLACEMENT.finditer(text):
        taken.take(found.span(1))
    for found in CELL.finditer(text):
        taken.take(found.span())
    blanks = [span for span in find_figures_and_months(text) if taken.take(span)]
    step.wires.append(Binding(at=path, rewrite=Rewrite(sources=list_sources(plan, index), blanks=blanks)))


def _set_defaults(plan: RoutinePlan, defaults: Arguments) -> None:
    """Sets the usual values. To give one for a value that the model chose is to confirm it."""
    for each in plan.inputs:
        if each.name not in defaults or (defaults[each.name] == each.default and each.kind != "chosen"):
            continue
        each.default = defaults[each.name]
        each.is_confirmed = True
        if each.kind == "chosen":
            each.kind = "value"
            for binding in plan.bindings:
                if binding.input == each.name:
                    binding.is_unreviewed = False


def _is_as_approved(plan: RoutinePlan, before: RoutinePlan, review: Review) -> bool:
    """Tells whether a migrated plan still makes the calls that it made when its standing approvals were given."""
    unreviewed = {number for number, _step, wire in number_wires(before) if wire.is_unreviewed}
    keeps_new_bindings = review.is_complete and any(binding.is_unreviewed for binding in plan.bindings)
    has_same_inputs = all(each in before.inputs for each in plan.inputs)
    changes_steps = review.rules or review.edits or not set(review.fixed) <= unreviewed
    return has_same_inputs and not keeps_new_bindings and not changes_steps
