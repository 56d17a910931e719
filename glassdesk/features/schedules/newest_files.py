"""Chooses the newest upload of each of a schedule's patterns, and refuses one that the schedule has read before.

Throughout, `uploads` are the owner's uploads, newest first.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.options import FilePattern
from glassdesk.store import opened_files
from glassdesk.store.tables.files import UploadRow

MAX_PATTERN_LENGTH = 300


@dataclass(frozen=True)
class ChosenFile:
    wanted: FilePattern
    upload: UploadRow

    @property
    def uploaded_at(self) -> str:
        """Returns a text that sorts as the time does."""
        return self.upload.created_at.isoformat(timespec="microseconds")

    def as_stored(self) -> dict[str, str]:
        upload = self.upload
        return {"input": self.wanted.input, "id": upload.id, "name": upload.name, "uploaded_at": self.uploaded_at}


def list_file_inputs(form: dict[str, Any]) -> list[str]:
    return [name for name, field in form["properties"].items() if field.get("format") == "upload"]


def assign_patterns(
    work: Work, form: dict[str, Any], given: Sequence[str], uploads: Sequence[UploadRow]
) -> dict[str, str]:
    """Returns the pattern of each file input. Those that are `given` fill the inputs in order.

    Any other input that names a file has that name as its pattern, so that it too is not read twice unnoticed.
    """
    names = list_file_inputs(form)
    if work.kind == "prompt":
        names = [str(number) for number in range(len(given))]
    if len(given) > len(names):
        raise Invalid(_("files: this takes at most %(n)d.", n=len(names)))
    patterns = dict(zip(names, given, strict=False))
    for name in names[len(given) :]:
        value = work.inputs.get(name, form["properties"][name].get("default"))
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, str) and _is_pattern(value, work, uploads):
            patterns[name] = value
    if any(not pattern.strip() or len(pattern) > MAX_PATTERN_LENGTH for pattern in patterns.values()):
        raise Invalid(_("files: give a name or a pattern, such as sales-*.xlsx."))
    return {name: pattern.strip() for name, pattern in patterns.items()}


def _is_pattern(value: str, work: Work, uploads: Sequence[UploadRow]) -> bool:
    """Tells a file's name or a pattern from an upload's id, and from a table that a workflow takes by its name."""
    if work.kind == "routine":
        return all(upload.id != value for upload in uploads)
    return _has_wildcard(value) or find_newest(value, uploads) is not None


def _has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def find_newest(pattern: str, uploads: Sequence[UploadRow]) -> UploadRow | None:
    """Finds a file whatever its case. Only * and ? are wildcards, since names often hold brackets."""
    wanted = pattern.casefold().replace("[", "[[]")
    for upload in uploads:
        if fnmatchcase(upload.given_name.casefold(), wanted) or fnmatchcase(upload.name.casefold(), wanted):
            return upload
    return None


def choose_files(patterns: Sequence[FilePattern], uploads: Sequence[UploadRow]) -> list[ChosenFile]:
    chosen = []
    for wanted in patterns:
        upload = find_newest(wanted.pattern, uploads)
        if upload is None:
            raise Conflict(_("No file matches %(pattern)s: upload one first.", pattern=wanted.pattern))
        chosen.append(ChosenFile(wanted, upload))
    return chosen


def check_new(chosen: Sequence[ChosenFile], read_up_to: Mapping[str, str]) -> None:
    """Raises unless each file is later than the last that was read. Deleting that one makes no older file new."""
    for file in chosen:
        if not file.wanted.may_repeat and file.uploaded_at <= read_up_to.get(file.wanted.input, ""):
            raise _old_file_error(file)


def check_unused(chosen: Sequence[ChosenFile], used_ids: Collection[str]) -> None:
    for file in chosen:
        if not file.wanted.may_repeat and file.upload.id in used_ids:
            raise _old_file_error(file)


def mark_opened(patterns: Sequence[FilePattern], uploads: list[UploadRow], opened: Collection[str]) -> dict[str, str]:
    """Returns the marks for new patterns. A file that a chat has worked on, as when recording a routine, is not new."""
    found = [opened_files.find(uploads, name) for name in opened]
    opened_ids = {upload.id for upload in found if upload}
    marks = {}
    for wanted in patterns:
        upload = find_newest(wanted.pattern, [each for each in uploads if each.id in opened_ids])
        if upload:
            marks[wanted.input] = ChosenFile(wanted, upload).uploaded_at
    return marks


def as_inputs(chosen: Sequence[ChosenFile], work: Work, form: dict[str, Any]) -> Arguments:
    """Returns the inputs that name these files.

    A routine gets a plain name as it is, so that it still notices a newer file of the same kind under another name.
    """
    inputs: Arguments = {}
    for file in chosen:
        name = file.wanted.input
        if name not in list_file_inputs(form):
            raise Conflict(_("This no longer takes a file as %(name)s: edit the schedule.", name=name))
        if work.kind == "routine":
            pattern = file.wanted.pattern
            inputs[name] = file.upload.id if _has_wildcard(pattern) else pattern
        elif takes_a_list(form["properties"][name]):
            inputs[name] = [file.upload.name]
        else:
            inputs[name] = file.upload.name
    return inputs


def takes_a_list(field: dict[str, Any]) -> bool:
    return any(part.get("type") == "array" for part in [field, *field.get("anyOf", [])])


def _old_file_error(file: ChosenFile) -> Conflict:
    return Conflict(
        _(
            "There is no new file for %(pattern)s. The newest is %(file)s, and it has been used already: "
            "upload a newer one, or let the schedule read the same file again.",
            pattern=file.wanted.pattern,
            file=file.upload.name,
        )
    )
