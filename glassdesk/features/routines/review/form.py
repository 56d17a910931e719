"""Lays out the page on which a routine is reviewed and edited, and reads what was entered on it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from glassdesk.agent.aliases import guess_tool
from glassdesk.core.arguments import Path
from glassdesk.core.builtin_servers import CHARTS, DATA, OPEN_FILE, REPORTS, SANDBOX, UPLOADS
from glassdesk.core.changes import CHANGES
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label, title
from glassdesk.features.routines.files.following import tables_named_by
from glassdesk.features.routines.filling import recorded_value_of, value_at
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, is_prose
from glassdesk.features.routines.recording.recorder import is_for_people, is_naming
from glassdesk.features.routines.review.changes import (
    Review,
    TextEdit,
    can_be_fixed,
    list_editable_paths,
    list_sources,
    number_wires,
)
from glassdesk.features.routines.review.display import ShownStep, ShownWire, describe_plan, shorten
from glassdesk.features.routines.review.templates import list_field_names, write_template
from glassdesk.features.routines.values.code import language_of
from glassdesk.features.routines.values.references import PLACEMENT

MAX_TEXTS_IN_STEP = 30


@dataclass(frozen=True)
class WireChoice:
    wire: ShownWire
    recorded: str


@dataclass(frozen=True)
class TextField:
    key: str
    path: Path
    label: str
    template: str
    is_code: bool
    is_fresh: bool  # The model writes it at each run, and the template is only an offer.
    can_be_fresh: bool
    recorded: str


@dataclass(frozen=True)
class StepCard:
    heading: str
    shown: ShownStep
    facts: list[tuple[str, object, bool]]  # Each has a label, a value, and whether that is code.
    reads: list[str]  # These are the labels of the file inputs whose tables it reads.
    choices: list[WireChoice]
    texts: list[TextField]
    field_names: list[str]


def lay_out(plan: RoutinePlan) -> list[StepCard]:
    """Returns a card for each step. It reads SQL, so it must be called in a thread."""
    wires = {number: wire for number, _step, wire in number_wires(plan)}
    cards = []
    for index, (step, shown) in enumerate(zip(plan.steps, describe_plan(plan).steps, strict=True)):
        choices = []
        for each in shown.wires:
            wire = wires[each.number]
            if not isinstance(wire, Binding):
                choices.append(WireChoice(each, ""))
            elif can_be_fixed(wire, plan) and (wire.input or wire.path is not None):
                choices.append(WireChoice(each, shorten(recorded_value_of(step, wire))))
        named = tables_named_by(step)
        reads = [label(each.name) for each in plan.file_inputs if any(table.name in named for table in each.tables)]
        facts = _list_facts(step, shown.arguments)
        texts = _list_texts(plan, index)
        cards.append(StepCard(_heading_of(step), shown, facts, reads, choices, texts, list_field_names(plan, index)))
    return cards


def read_review(plan: RoutinePlan, fields: Mapping[str, str], defaults: Arguments) -> Review:
    """Reads the form's fields. One that was not sent changes nothing."""
    fixed = []
    rules = {}
    for number, _step, _wire in number_wires(plan):
        choice = fields.get(f"choice{number}", "")
        is_unticked = f"shown{number}" in fields and f"wire{number}" not in fields
        if is_unticked or choice == "fixed":
            fixed.append(number)
        elif choice.isdecimal():
            rules[number] = int(choice[:6])
    edits = []
    for index in range(len(plan.steps)):
        for text in _list_texts(plan, index):
            edit = _read_text(index, text, fields)
            if edit:
                edits.append(edit)
    wires = {number: (step, wire) for number, step, wire in number_wires(plan)}
    for number in [*fixed, *rules]:
        step, wire = wires[number]
        if any(plan.steps[edit.step] is step and edit.at == getattr(wire, "at", None) for edit in edits):
            raise Invalid(_("Save the edited text first, and then choose what happens to the values in it."))
    return Review(fixed, rules, edits, defaults, is_complete="reviewed" in fields)


def _read_text(index: int, text: TextField, fields: Mapping[str, str]) -> TextEdit | None:
    how = fields.get(f"{text.key}how")
    if how == "fresh":
        return None if text.is_fresh else TextEdit(index, text.path, None)
    entered = fields.get(text.key)
    if entered is None:
        return None
    is_changed = entered != text.template.replace("\r\n", "\n").strip()
    if is_changed or (text.is_fresh and how == "template"):
        return TextEdit(index, text.path, entered)
    return None


def _list_texts(plan: RoutinePlan, index: int) -> list[TextField]:
    step = plan.steps[index]
    texts = []
    for place, path in enumerate(list_editable_paths(step, plan)):
        here = step.bindings_at(path)
        is_fresh = any(binding.rewrite for binding in here)
        is_filled_whole = any(not binding.span and not binding.rewrite for binding in here)
        names_a_source = is_naming(step.server, path) and (here or path[0] in ("tool", "table", "paging"))
        if names_a_source or (is_filled_whole and not is_prose(path)) or any(each.is_heading for each in here):
            continue
        recorded = value_at(step.arguments, path)
        is_text = is_for_people(step.server, path) and isinstance(recorded, str)
        texts.append(
            TextField(
                key=f"text{index}-{place}",
                path=path,
                label=_label_of(path),
                template=write_template(step, path, with_offers=True),
                is_code=language_of(step.server, step.tool, path) is not None,
                is_fresh=is_fresh,
                can_be_fresh=is_text and bool(list_sources(plan, index)),
                recorded=PLACEMENT.sub(_describe_placement, str(recorded)),
            )
        )
    return sorted(texts, key=lambda text: not text.is_fresh)[:MAX_TEXTS_IN_STEP]


def _describe_placement(found: re.Match[str]) -> str:
    return f"‹{found[0].removesuffix(found[1])[2:-1] or '…'}›"


def _label_of(path: Path) -> str:
    words = [_name_argument(key) if isinstance(key, str) else str(key + 1) for key in path if key != "arguments"]
    return " · ".join(words) or label("arguments")


def _name_argument(name: str) -> str:
    return {"sql": "SQL", "markdown": _("Text")}.get(name) or label(name)


def _list_facts(step: PlannedCall, shown: Arguments) -> list[tuple[str, object, bool]]:
    """Lists a step's values. Those of a tool that it calls in turn stand beside its own."""
    hidden = ("tool", "paging") if _target_of(step) else ()
    return [
        (_label_of(path), value, language_of(step.server, step.tool, path) is not None)
        for path, value in _flatten(shown, [])
        if path[0] not in hidden
    ]


def _flatten(value: object, path: Path) -> Iterator[tuple[Path, object]]:
    """Yields each value with its path. A list of plain values is one text."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, [*path, name])
    elif not isinstance(value, list):
        yield path, value
    elif any(isinstance(item, dict | list) for item in value):
        for place, item in enumerate(value):
            yield from _flatten(item, [*path, place])
    else:
        yield path, ", ".join(map(str, value))


def _target_of(step: PlannedCall) -> str:
    if step.server in (DATA, CHANGES) and "tool" in step.arguments:
        return title(*guess_tool(str(step.arguments["tool"])))
    return ""


def _heading_of(step: PlannedCall) -> str:
    headings = {
        (UPLOADS, OPEN_FILE): _("Open a file"),
        (DATA, "query"): _("Work out a table"),
        (DATA, "fetch_all"): _("Fetch all pages of %(call)s", call=_target_of(step)),
        (SANDBOX, "run_python"): _("Calculate with Python"),
        (CHARTS, "draw_chart"): _("Draw a chart"),
        (REPORTS, "make_report"): _("Make a PDF"),
        (REPORTS, "make_workbook"): _("Make an Excel workbook"),
        (REPORTS, "make_document"): _("Make a Word document"),
        (CHANGES, "propose"): _("Propose a change for each row, by %(call)s", call=_target_of(step)),
        ("mailer", "send_mail"): _("Send a mail"),
    }
    return headings.get((step.server, step.tool)) or title(step.server, step.tool)
