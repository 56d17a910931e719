"""Refuses to start a workflow or a routine that would not read the file which its user means.

Throughout, `uploads` are all of the user's uploads, newest first, and `read` are those that the run would read.
"""

from collections.abc import Iterable, Sequence

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.files.following import tables_named_by
from glassdesk.features.routines.plan import PlannedCall, is_prose
from glassdesk.store.opened_files import find
from glassdesk.store.tables.files import UploadRow


def look_up(names: Iterable[str], uploads: list[UploadRow]) -> list[UploadRow]:
    found = []
    for name in names:
        upload = find(uploads, name)
        if upload is None:
            raise NotFound(_("There is no such file."))
        found.append(upload)
    return found


def uploads_read_by(calls: Iterable[PlannedCall], uploads: list[UploadRow]) -> list[UploadRow]:
    """Returns the uploads that these calls of workflows name, as files or by one of their tables."""
    found = []
    for call in calls:
        found += _find_named_as_files(call.arguments, uploads)
        names = tables_named_by(call)
        found += [upload for upload in uploads if any(table["name"] in names for table in upload.tables)]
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


def check_newest(read: Sequence[UploadRow], uploads: list[UploadRow]) -> None:
    """Raises if a newer file was uploaded under the same name. That one is stored beside the first, with a number."""
    for upload in read:
        newest = next(each for each in uploads if each.given_name.casefold() == upload.given_name.casefold())
        if newest not in read:
            raise _wrong_file_error(newest, [upload])


def _wrong_file_error(meant: UploadRow, read: Sequence[UploadRow]) -> Conflict:
    return Conflict(
        _(
            "This would read %(old)s and not %(new)s, so nothing was run. Attach or choose the file that you mean.",
            old=read[0].name,
            new=meant.name,
        )
    )


def _find_named_as_files(arguments: Arguments, uploads: list[UploadRow]) -> list[UploadRow]:
    found = [find(uploads, str(value)) for path, value in find_leaves_with_paths(arguments) if not is_prose(path)]
    return [upload for upload in found if upload]
