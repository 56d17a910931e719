"""Refuses to start a workflow or a routine that would pass over the file which its user means."""

import re
from collections.abc import Iterable, Sequence

from glassdesk.core.arguments import leaves_in
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS, WORKFLOWS, Arguments
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, is_prose
from glassdesk.store.opened_files import find
from glassdesk.store.tables.files import UploadRow


def look_up(names: Iterable[str], own: list[UploadRow]) -> list[UploadRow]:
    found = []
    for name in names:
        if (upload := find(own, name)) is None:
            raise NotFound(_("There is no such file."))
        found.append(upload)
    return found


def file_inputs(recipe: RoutinePlan) -> list[str]:
    """Gives the names of a routine's inputs that name an upload to be opened or read."""
    wires = [wire for step in recipe.steps if step.server == UPLOADS for wire in step.wires]
    return list(dict.fromkeys(wire.input for wire in wires if wire.input and wire.at == ["file"] and not wire.span))


def read_by(calls: Iterable[PlannedCall], own: list[UploadRow]) -> list[UploadRow]:
    """Gives the uploads that these calls name, as files or by a table."""
    found = [upload for call in calls for upload in (*_files_of(call.arguments, own), *_tables_of(call, own))]
    return list({upload.id: upload for upload in found}.values())


def check_attached(attached: Sequence[UploadRow], read: Sequence[UploadRow]) -> None:
    for upload in attached:
        if upload in read:
            continue
        if read:
            raise _reads_another(upload, read)
        raise Conflict(
            _(
                "This would not read %(file)s, so nothing was run. Remove the attachment, or send it with a message "
                "that says what to do.",
                file=upload.name,
            )
        )


def check_chat(in_chat: Sequence[UploadRow], read: Sequence[UploadRow]) -> None:
    """A routine that is started in a chat about one file must not report on another."""
    if in_chat and read and not any(upload in read for upload in in_chat):
        raise _reads_another(in_chat[0], read)


def check_queried(recorded: RoutinePlan, calls: Sequence[PlannedCall], own: list[UploadRow]) -> None:
    """A routine's queries keep their tables, whichever file an input has it open."""
    queried = [upload for call in calls for upload in _tables_of(call, own)]
    for before, call in zip(recorded.steps, calls, strict=True):
        for upload in _files_of(call.arguments, own):
            is_new = upload not in _files_of(before.arguments, own)
            if is_new and upload.tables and queried and upload not in queried:
                raise _reads_another(upload, queried)


def check_newest(read: Sequence[UploadRow], own: list[UploadRow]) -> None:
    """Another file of the same name is stored beside the first, under a number."""
    for upload in read:
        newest = next(each for each in own if each.given_name.casefold() == upload.given_name.casefold())
        if newest not in read:
            raise _reads_another(newest, [upload])


def _reads_another(meant: UploadRow, read: Sequence[UploadRow]) -> Conflict:
    return Conflict(
        _(
            "This would read %(old)s and not %(new)s, so nothing was run. For the new file, ask in a chat with it "
            "attached, or delete both under Files and upload it as %(old)s. For the old one, delete the new.",
            old=read[0].name,
            new=meant.name,
        )
    )


def _files_of(arguments: Arguments, own: list[UploadRow]) -> list[UploadRow]:
    texts = [value for path, value in leaves_in(arguments) if not is_prose(path)]
    return [upload for text in texts if (upload := find(own, str(text)))]


def _tables_of(call: PlannedCall, own: list[UploadRow]) -> list[UploadRow]:
    if call.server == WORKFLOWS:
        names = {str(value).lower() for _path, value in leaves_in(call.arguments)}
    elif (call.server, call.tool) == ("data", "query"):
        names = _names_in(str(call.arguments.get("sql")))
    else:
        return []
    return [upload for upload in own if any(table["name"] in names for table in upload.tables)]


def _names_in(sql: str) -> set[str]:
    """Gives the words that may name an upload's table: not those in a text, after a dot, or given as an alias."""
    plain = re.sub(r"'[^']*'|\.[\w\"]+|\bas\s+[\w\"]+", " ", sql.lower())
    return set(re.split(r"""[\s",;()*/.-]+""", plain))
