"""Makes an input of each upload that a plan reads. It reads SQL, so it must be called in a thread."""

from pathlib import PurePosixPath

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS
from glassdesk.core.tools import is_table_name
from glassdesk.core.uploads import as_identifier, find_unused_name
from glassdesk.features.routines.files.following import query_of, tables_named_by
from glassdesk.features.routines.files.matching import sheet_of
from glassdesk.features.routines.inputs import FileTable, Input
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, is_prose
from glassdesk.store.opened_files import find, find_with_table
from glassdesk.store.tables.files import UploadRow

_PREFIX = "upload:"


def names_a_file(server: str, path: Path, value: object, uploads: list[UploadRow]) -> bool:
    """Tells whether an argument names an upload. Another server's tool gets one only as `upload:NAME`."""
    if not isinstance(value, str) or (is_prose(path) and not value.startswith(_PREFIX)):
        return False
    if (server, path) == (UPLOADS, ["file"]):
        return True
    return (value.startswith(_PREFIX) or "attachments" in path) and find(uploads, value) is not None


def tables_of(upload: UploadRow) -> list[FileTable]:
    return [
        FileTable(
            name=table["name"],
            sheet=sheet_of(table["name"], upload),
            columns=dict(zip(table["columns"], table["types"], strict=True)),
        )
        for table in upload.tables
    ]


def add_file_inputs(plan: RoutinePlan, uploads: list[UploadRow]) -> None:
    """Gives the plan an input for each upload that it names, as a file or by a table, unless it has one."""
    for index, step in enumerate(plan.steps):
        for path, value in list(find_leaves_with_paths(step.arguments)):
            if names_a_file(step.server, path, value, uploads):
                _bind_file(plan, index, path, value, uploads)
        for name in tables_named_by(step):
            _add_for_table(plan, step, name, uploads)


def _bind_file(plan: RoutinePlan, index: int, path: Path, value: str, uploads: list[UploadRow]) -> None:
    step = plan.steps[index]
    bound = [each for each in step.wires if each.covers(path)]
    if any(each.step is not None for each in bound):  # An earlier step makes this file.
        made = find(uploads, value)
        if made and step.tool == OPEN_FILE and not step.tables:
            step.tables = tables_of(made)
        return
    name = value.removeprefix(_PREFIX)
    upload = find(uploads, name)
    if not bound:
        span = (len(_PREFIX), len(value)) if value.startswith(_PREFIX) else None
        step.wires.append(Binding(at=path, span=span, input=_get_or_add(plan, upload, name).name))
    elif len(bound) == 1 and not bound[0].span and bound[0].input:
        typed = plan.input_named(bound[0].input)
        if typed.kind == "value" and isinstance(typed.default, str) and not value.startswith(_PREFIX):
            _describe_file(typed, upload)


def _add_for_table(plan: RoutinePlan, step: PlannedCall, name: str, uploads: list[UploadRow]) -> None:
    if is_table_name(name) or any(table.name == name for table in plan.tables):
        return
    upload = find_with_table(uploads, name)
    if upload:
        _get_or_add(plan, upload, upload.name)
        return
    query = query_of(step)
    if query is None or query.has_hidden_tables:
        return
    # Its file has been deleted, so only the table's name is known.
    for each in plan.file_inputs:
        if not each.upload_id and name.startswith(as_identifier(PurePosixPath(str(each.default)).stem[:35])):
            each.tables.append(FileTable(name=name))
            return
    _get_or_add(plan, None, name).tables.append(FileTable(name=name))


def _get_or_add(plan: RoutinePlan, upload: UploadRow | None, name: str) -> Input:
    for each in plan.file_inputs:
        is_same = each.upload_id == upload.id if upload else each.default == name
        if is_same:
            return each
    added = Input(name=find_unused_name("file", [each.name for each in plan.inputs]), default=name)
    _describe_file(added, upload)
    plan.inputs.append(added)
    return added


def _describe_file(plan_input: Input, upload: UploadRow | None) -> None:
    plan_input.kind = "file"
    if upload is None:
        return
    plan_input.upload_id = upload.id
    plan_input.tables = tables_of(upload)
    if str(plan_input.default).casefold() in (upload.id, upload.name.casefold()):
        plan_input.default = upload.given_name
