"""Refuses to start a workflow or a routine that would not read the file which its user means.

Throughout, `uploads` are all of the user's uploads, newest first, and `read` are those that the run would read.
`uploads_read_by` and `check_queried` read SQL, so they must be called in a thread.
"""

from collections.abc import Iterable, Sequence

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import DATA, UPLOADS, WORKFLOWS
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, is_prose
from glassdesk.store.opened_files import find
from glassdesk.store.tables.files import UploadRow
from glassdesk.text.sql import names_in


def look_up(names: Iterable[str], uploads: list[UploadRow]) -> list[UploadRow]:
    found = []
    for name in names:
        upload = find(uploads, name)
        if upload is None:
            raise NotFound(_("There is no such file."))
        found.append(upload)
    return found


def file_inputs_of(plan: RoutinePlan) -> list[str]:
    """Returns the names of a routine's inputs that name an upload to be opened or read."""
    bindings = [binding for step in plan.steps if step.server == UPLOADS for binding in step.wires]
    names = [binding.input for binding in bindings if binding.input and binding.at == ["file"] and not binding.span]
    return list(dict.fromkeys(names))


def uploads_read_by(calls: Iterable[PlannedCall], uploads: list[UploadRow]) -> list[UploadRow]:
    """Returns the uploads that these calls name, as files or by one of their tables."""
    found = []
    for call in calls:
        found += _find_named_as_files(call.arguments, uploads)
        found += _find_named_by_tables(call, uploads)
    return list({upload.id: upload for upload in found}.values())


def check_attached(attached: Sequence[UploadRow], read: Sequence[UploadRow]) -> None:
    """Raises if the run would not read every attached file."""
    for upload in attached:
        if upload in read:
            continue
        if read:
            raise _wrong_file_error(upload, read)
        raise Conflict(
            _(
                "This would not read %(file)s, so nothing was run. Remove the attachment, or send it with a message "
                "that says what to do.",
                file=upload.name,
            )
        )


def check_chat(in_chat: Sequence[UploadRow], read: Sequence[UploadRow]) -> None:
    """Raises if a routine that is started in a chat about one file would report on another."""
    if in_chat and read and not any(upload in read for upload in in_chat):
        raise _wrong_file_error(in_chat[0], read)


def check_queried(recorded: RoutinePlan, calls: Sequence[PlannedCall], uploads: list[UploadRow]) -> None:
    """Raises if an input has a routine open one file, while its queries still name the tables of another."""
    queried = [upload for call in calls for upload in _find_named_by_tables(call, uploads)]
    for recorded_call, call in zip(recorded.steps, calls, strict=True):
        for upload in _find_named_as_files(call.arguments, uploads):
            is_new = upload not in _find_named_as_files(recorded_call.arguments, uploads)
            if is_new and upload.tables and queried and upload not in queried:
                raise _wrong_file_error(upload, queried)


def check_newest(read: Sequence[UploadRow], uploads: list[UploadRow]) -> None:
    """Raises if a newer file was uploaded under the same name. That one is stored beside the first, with a number."""
    for upload in read:
        newest = next(each for each in uploads if each.given_name.casefold() == upload.given_name.casefold())
        if newest not in read:
            raise _wrong_file_error(newest, [upload])


def _wrong_file_error(meant: UploadRow, read: Sequence[UploadRow]) -> Conflict:
    return Conflict(
        _(
            "This would read %(old)s and not %(new)s, so nothing was run. For the new file, ask in a chat with it "
            "attached, or delete both under Files and upload it as %(old)s. For the old one, delete the new.",
            old=read[0].name,
            new=meant.name,
        )
    )


def _find_named_as_files(arguments: Arguments, uploads: list[UploadRow]) -> list[UploadRow]:
    found = [find(uploads, str(value)) for path, value in find_leaves_with_paths(arguments) if not is_prose(path)]
    return [upload for upload in found if upload]


def _find_named_by_tables(call: PlannedCall, uploads: list[UploadRow]) -> list[UploadRow]:
    if call.server == WORKFLOWS:
        names = frozenset(str(value).lower() for _path, value in find_leaves_with_paths(call.arguments))
    elif (call.server, call.tool) == (DATA, "query"):
        names = names_in(str(call.arguments.get("sql"))).possible_tables
    else:
        return []
    return [upload for upload in uploads if any(table["name"] in names for table in upload.tables)]
