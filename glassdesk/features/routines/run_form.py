"""Lays out the form that runs a routine, and reads it. Its files are chosen from a list, or uploaded with it."""

from dataclasses import dataclass
from typing import Any

from starlette.datastructures import FormData, UploadFile

from glassdesk.core.tools import Arguments, label
from glassdesk.core.uploads import Spelling
from glassdesk.core.users import User
from glassdesk.features.routines.files.choosing import find_newest
from glassdesk.features.routines.files.matching import list_choice_keys
from glassdesk.features.routines.inputs import schema_of
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.uploads.service import Uploads
from glassdesk.store.tables.files import UploadRow
from glassdesk.web.forms import values_from

MAX_LISTED_FILES = 50


@dataclass(frozen=True)
class FileField:
    key: str
    label: str
    options: list[UploadRow]
    chosen_id: str
    usual_name: str


@dataclass(frozen=True)
class RunForm:
    files: list[FileField]
    schema: dict[str, Any]  # This has the other inputs.


def lay_out_run(plan: RoutinePlan, uploads: list[UploadRow]) -> RunForm:
    """Returns the form. The usual file is chosen beforehand only while the user has none that is newer."""
    usual = [find_newest(str(each.default), uploads) for each in plan.file_inputs]
    fields = []
    for number, (each, upload) in enumerate(zip(plan.file_inputs, usual, strict=True)):
        alike = [other for other in uploads if bool(other.tables) == bool(each.tables)]
        options = alike[:MAX_LISTED_FILES]
        if upload and upload not in options:
            options.append(upload)
        has_newer = upload and any(other.created_at > upload.created_at and other not in usual for other in alike)
        chosen_id = upload.id if upload and not has_newer else ""
        fields.append(FileField(f"file{number}", label(each.name), options, chosen_id, str(each.default)))
    return RunForm(fields, _schema_without_files(plan))


async def read_run(plan: RoutinePlan, form: FormData, user: User, uploads: Uploads) -> Arguments:
    """Returns the inputs that were entered. A file that came with the form is uploaded first."""
    inputs = values_from(_schema_without_files(plan), form.multi_items())
    for number, each in enumerate(plan.file_inputs):
        sent = form.get(f"file{number}new")
        if isinstance(sent, UploadFile) and sent.filename:
            inputs[each.name] = (await uploads.add(user, sent.filename, await sent.read(), Spelling())).id
        elif form.get(f"file{number}"):
            inputs[each.name] = str(form[f"file{number}"])
    return inputs | {key: str(form[key]) for key in list_choice_keys(plan) if form.get(key)}


def _schema_without_files(plan: RoutinePlan) -> dict[str, Any]:
    return schema_of([each for each in plan.inputs if each.kind != "file"])
