"""Makes a plan of a chat's calls, in which each value is a reference, an input, or a constant for the user to see."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from glassdesk.core.arguments import Path, find_leaves_with_paths, properties_of
from glassdesk.core.builtin_servers import CHARTS, DATA, REPORTS, SANDBOX, UPLOADS
from glassdesk.core.changes import CHANGES
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool, title
from glassdesk.features.routines.files.recorded import names_a_file
from glassdesk.features.routines.filling import fill_arguments, value_at
from glassdesk.features.routines.plan import PLAN_VERSION, Binding, PlannedCall, RoutinePlan, is_prose
from glassdesk.features.routines.recording.chat import RecordedCall, brings_facts
from glassdesk.features.routines.recording.dates import bind_dates
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.sources import Found, SourceFinder
from glassdesk.features.routines.recording.steps import messages_of, steps_that_worked
from glassdesk.features.routines.recording.texts import TextBinder
from glassdesk.features.routines.recording.values import ValueBinder
from glassdesk.features.routines.values.code import language_of
from glassdesk.features.routines.values.figures import has_a_date
from glassdesk.features.routines.values.references import CELL
from glassdesk.features.routines.values.results import MAX_VALUES, column_of
from glassdesk.store.pins import version_of
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.files import UploadRow
from glassdesk.text.masking.masks import MASK
from glassdesk.text.value_finder import ValueFinder

# These arguments of built-in tools name tools, tables and columns, and so hold no value.
_NAMING_ARGUMENTS = {
    CHANGES: ("tool", "table", "reader"),
    CHARTS: ("kind", "result", "x", "y", "split_by"),
    DATA: ("tool", "paging"),
    REPORTS: ("table",),
    SANDBOX: ("inputs",),
}


def is_naming(server: str, path: Path) -> bool:
    names = _NAMING_ARGUMENTS.get(server, ())
    return path[0] in names or (server == REPORTS and path[-1] in names)


def is_for_people(server: str, path: Path) -> bool:
    return is_prose(path) or (server == REPORTS and path[-1] == "name")


def is_a_write(tool: Tool) -> bool:
    return tool.effect == "write" or tool.server == CHANGES


class RoutineRecorder:
    def __init__(self, thread: Sequence[RunRecord], run_ids: Collection[str], uploads: list[UploadRow]) -> None:
        """Starts an empty plan. `run_ids` are the runs of the calls that will be added."""
        typed = ValueFinder(messages_of(_runs_that_asked(thread, run_ids)), is_typed=True)
        self._worked = steps_that_worked(thread)
        self._uploads = uploads
        self._inputs = InputCollector(typed)
        self._sources = SourceFinder(self._inputs, typed)
        self._values = ValueBinder(
            self._inputs, self._sources, typed, ValueFinder(messages_of(thread)), ValueFinder("")
        )
        self._steps: list[PlannedCall] = []

    @property
    def plan(self) -> RoutinePlan:
        return RoutinePlan(steps=self._steps, inputs=self._inputs.all, version=PLAN_VERSION)

    def add(self, call: RecordedCall, tool: Tool) -> None:
        self._note_earlier_results(call)
        leaves = _list_leaves(call)
        secret_paths = [path for path, value in leaves if column_of(call.secret_arguments, path) != [value, value]]
        bindings = [
            Binding(at=path, input=self._inputs.add_secret(path, value_at(call.secret_arguments[0], path)))
            for path in secret_paths
        ]
        bindings += self._bind_files(call, [leaf for leaf in leaves if leaf[0] not in secret_paths])
        headings = [path for path, _value in leaves if (call.server, path) == (CHANGES, ["reason"])]
        naming = [path for path, _value in leaves if is_naming(call.server, path)]
        skipped = [*(binding.at for binding in bindings), *headings, *naming]
        bindings += bind_dates(call, self._values, is_a_write(tool), skipped)

        # Texts come last, so that they use the inputs that other values have settled.
        for path, value in sorted(leaves, key=lambda leaf: is_for_people(call.server, leaf[0])):
            if not _is_filled(path, bindings) and not names_a_file(call.server, path, value, self._uploads):
                dates = [binding for binding in bindings if binding.at == path]
                bindings = [binding for binding in bindings if binding.at != path]
                bindings += self._bind(call, tool, path, value, dates)

        order = [path for path, _value in leaves]
        bindings.sort(key=lambda binding: _position_of(binding, order))
        arguments = fill_arguments(call.arguments, [(Binding(at=path), MASK) for path in secret_paths])
        self._steps.append(
            PlannedCall(
                server=call.server, tool=call.tool, version=version_of(tool), arguments=arguments, wires=bindings
            )
        )
        self._sources.calls.append(call)

    def _note_earlier_results(self, call: RecordedCall) -> None:
        ids = [step.id for step in self._worked]
        earlier = [step for step in self._worked[: ids.index(call.step.id)] if brings_facts(step.server, step.tool)]
        self._values.seen = ValueFinder("\n".join(step.result or "" for step in earlier))
        self._values.has_read = any(not step.may_have_written for step in earlier)

    def _bind_files(self, call: RecordedCall, leaves: Sequence[tuple[Path, Any]]) -> Iterator[Binding]:
        """Binds the names of files that earlier calls made, and those of uploads."""
        for path, value in leaves:
            if not isinstance(value, str) or is_naming(call.server, path):
                continue
            name = value.removeprefix("upload:")
            span = (len(value) - len(name), len(value)) if name != value else None
            maker = self._find_maker(name)
            if maker and (span or not is_for_people(call.server, path)):
                yield maker.model_copy(update={"at": path, "span": span})

    def _find_maker(self, name: str) -> Binding | None:
        for index, earlier in reversed(list(enumerate(self._sources.calls))):
            names = [each.casefold() for each in earlier.output.file_names]
            is_a_table = earlier.output.rows_file_id is not None and name == "table"
            if name.casefold() in names and earlier.server != UPLOADS and not is_a_table:
                return Binding(at=[], step=index, file=names.index(name.casefold()), form="text")
        return None

    def _bind(self, call: RecordedCall, tool: Tool, path: Path, value: Any, dates: list[Binding]) -> list[Binding]:
        is_write = is_a_write(tool)
        if path[-1] == 0 and not dates and not is_naming(call.server, path):
            whole_list = self._bind_list(value_at(call.arguments, path[:-1]), path[:-1], is_write)
            if whole_list:
                return [whole_list]
        if isinstance(value, str):
            bindings = self._bind_text(call, is_write, TextBinder(self._values, value, path, dates))
            if bindings is not None:
                return bindings
        if is_naming(call.server, path):
            return []
        schema = properties_of(tool.schema).get(str(path[0]))
        if isinstance(schema, dict) and not self._values.is_typed(value):
            if "default" in schema and value == schema["default"]:
                return []
            if not is_write and value in schema.get("enum", ()):
                return [self._values.bind_picked(value, path)] if self._values.was_seen_as_a_cell(value) else []
        siblings = find_leaves_with_paths(value_at(call.arguments, path[:-1]))
        typed_beside = {each for _path, each in siblings if isinstance(each, str) and self._values.typed.holds(each)}
        binding = self._values.bind_whole(value, path, is_write, typed_beside)
        return [binding] if binding else []

    def _bind_text(self, call: RecordedCall, is_write: bool, binder: TextBinder) -> list[Binding] | None:
        """Returns the bindings of a text, or None if it is to be bound as one value."""
        path = binder.path
        text = binder.text
        if is_naming(call.server, path) or text in [each.output.id for each in self._sources.calls]:
            return binder.bindings
        language = language_of(call.server, call.tool, path)
        if language:
            takes_no_result = not call.arguments.get("inputs") and "call(" not in text
            return binder.bind_code(language, is_retyped=language == "python" and takes_no_result)
        if call.server == CHANGES and path == ["reason"]:
            return [Binding(at=path, is_heading=True)]
        if call.server == CHANGES and CELL.search(text):
            return binder.bind_row_text(call.day)
        is_read_by_people = is_for_people(call.server, path) and (is_write or call.server in (CHARTS, REPORTS))
        may_name_a_files_month = is_read_by_people and self._values.has_read and has_a_date(text)
        if not binder.bindings and self._values.is_typed(text) and not may_name_a_files_month:
            return None
        if is_read_by_people:
            return None if self._is_a_whole_field(text, path) else binder.bind_prose(call.day)
        return binder.bind_other(is_write)

    def _is_a_whole_field(self, text: str, path: Path) -> bool:
        """Tells whether a text was copied whole from a field of the same name."""
        if not is_prose(path):
            return False
        return any(found[-1:] == path[-1:] for _index, found in self._sources.find_places(text, path[-1]))

    def _bind_list(self, values: list[Any], path: Path, is_write: bool) -> Binding | None:
        """Binds a list of plain values that came from a result as one."""
        if any(isinstance(value, dict | list) or self._values.is_typed(value) for value in values):
            return None
        found = self._sources.find_list(values, is_write)
        if not found and len(values) > 1 and all(self._sources.find_places(value) for value in values):
            found = Found()
        return self._values.bind_found(found, values, path) if found else None


def _list_leaves(call: RecordedCall) -> list[tuple[Path, Any]]:
    """Lists a call's texts, numbers and yes-or-no values. Raises if there are too many to account for."""
    leaves = [*find_leaves_with_paths(call.arguments), *_find_flags(call.arguments, [])]
    if len(leaves) > MAX_VALUES:
        raise too_many_values_error(call)
    return leaves


def too_many_values_error(call: RecordedCall) -> TooLarge:
    return TooLarge(
        _(
            "%(call)s holds many values that the model typed out, and a routine cannot repeat that. "
            "Ask the assistant to work on the table instead, with a query or a change set, and save that answer.",
            call=title(call.server, call.tool),
        )
    )


def _find_flags(value: Any, path: Path) -> Iterator[tuple[Path, bool]]:
    if isinstance(value, bool):
        yield path, value
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, inner in children:
            yield from _find_flags(inner, [*path, key])


def _runs_that_asked(thread: Sequence[RunRecord], run_ids: Collection[str]) -> list[RunRecord]:
    """Returns the recorded runs, each with the run before it if that made no call.

    The assistant may have asked a question there, so that the recorded run's message is only the answer.
    """
    next_records = [*thread[1:], thread[-1]]
    return [
        record
        for record, next_record in zip(thread, next_records, strict=True)
        if record.run.id in run_ids or (next_record.run.id in run_ids and not record.tool_steps)
    ]


def _is_filled(path: Path, bindings: Sequence[Binding]) -> bool:
    """Tells whether a binding replaces all of this value, or the list that holds it, or names a file in it."""
    wholes = [binding for binding in bindings if not binding.span or binding.file is not None]
    return any(binding.covers(path) for binding in wholes)


def _position_of(binding: Binding, paths: list[Path]) -> tuple[int, tuple[int, ...]]:
    """Returns a key that sorts bindings as their values stand in the arguments."""
    first = next(place for place, path in enumerate(paths) if binding.covers(path))
    return first, binding.span or ()
