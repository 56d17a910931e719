"""Offers choices on a workflow's form, and reads what people type in it: periods, files, columns and addresses.

Throughout, `uploads` are the user's uploads, newest first.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import ValidationError

from glassdesk.agent.workflows.definition import Workflow
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, label
from glassdesk.core.uploads import as_identifier
from glassdesk.store.tables.files import UploadRow
from glassdesk.text.addresses import split_addresses
from glassdesk.text.periods import months_in, span_of

MAX_SUGGESTIONS = 200
_SAMPLES = {"day": "2024-05-03", "month": "2024-05"}


def form_for(workflow: Workflow, uploads: Sequence[UploadRow]) -> dict[str, Any]:
    """Returns the schema of the workflow's form, with the user's tables and columns, and periods, to choose from."""
    fields = dict(workflow.schema["properties"])
    for name in _list_table_inputs(workflow):
        tables = [(table["name"], upload.name) for upload in uploads for table in upload.tables]
        fields[name] = fields[name] | {"format": "upload", "suggestions": tables[:MAX_SUGGESTIONS]}
    for name in workflow.file_inputs.keys() - _list_table_inputs(workflow):
        fields[name] = fields[name] | {"format": "upload"}
    for name in _list_column_inputs(workflow):
        fields[name] = fields[name] | {"suggestions": _suggest_columns(uploads)}
    for name, unit in _find_period_inputs(workflow).items():
        kept = {key: value for key, value in fields[name].items() if key in ("title", "description", "default")}
        fields[name] = kept | {"type": "string", "format": "period", "suggestions": _suggest_periods(unit)}
    return workflow.schema | {"properties": fields}


def read_entries(workflow: Workflow, given: Arguments, uploads: Sequence[UploadRow], today: date) -> Arguments:
    """Returns the inputs as the workflow takes them. What cannot be understood is left for its own checks."""
    read = dict(given)
    texts = {name: value for name, value in given.items() if isinstance(value, str)}
    for name in texts.keys() & _list_table_inputs(workflow):
        read[name] = _read_table(name, texts[name], uploads)
    for name in texts.keys() & _list_column_inputs(workflow):
        read[name] = _read_column(workflow, name, texts[name], uploads)
    for name, unit in _find_period_inputs(workflow).items():
        if name in texts and not _accepts(workflow, name, texts[name]):
            read[name] = _read_period(name, unit, texts[name], today)
    for name, value in given.items():
        addresses = _read_addresses(value)
        if addresses and not _accepts(workflow, name, value) and _accepts(workflow, name, addresses):
            read[name] = addresses
    return read


def _find_period_inputs(workflow: Workflow) -> dict[str, str]:
    """Maps each input that takes only a day or only a month, in ISO form, to "day" or "month"."""
    found = {}
    for name, field in workflow.schema["properties"].items():
        for part in [field, *field.get("anyOf", [])]:
            if part.get("format") == "date":
                found[name] = "day"
            elif "pattern" in part and not _accepts(workflow, name, "0000-00"):
                units = [unit for unit, sample in _SAMPLES.items() if _accepts(workflow, name, sample)]
                if len(units) == 1:
                    found[name] = units[0]
    return found


def _suggest_periods(unit: str) -> list[tuple[str, str]]:
    if unit == "day":
        return [("yesterday", _("Yesterday")), ("today", _("Today")), ("tomorrow", _("Tomorrow"))]
    return [("last month", _("Last month")), ("this month", _("This month"))]


def _list_table_inputs(workflow: Workflow) -> list[str]:
    return [name for name, mark in workflow.file_inputs.items() if mark.takes == "table"]


def _list_column_inputs(workflow: Workflow) -> list[str]:
    """Lists the inputs named `column` or `…_column` of a workflow that takes a table."""
    if not _list_table_inputs(workflow):
        return []
    return [name for name in workflow.schema["properties"] if name.rpartition("_")[2] == "column"]


def _suggest_columns(uploads: Sequence[UploadRow]) -> list[tuple[str, str]]:
    """Lists each column once, with the newest file that has it."""
    files: dict[str, str] = {}
    for upload in uploads:
        for table in upload.tables:
            for column in table["columns"]:
                files.setdefault(column, upload.name)
    return list(files.items())[:MAX_SUGGESTIONS]


def _read_table(name: str, text: str, uploads: Sequence[UploadRow]) -> str:
    """Takes a file's name for its table. Of several files that were uploaded under that name, the newest is meant."""
    wanted = text.strip().casefold()
    if any(table["name"] == wanted for upload in uploads for table in upload.tables):
        return text
    named = [upload for upload in uploads if wanted in (upload.name.casefold(), upload.given_name.casefold())]
    if not named:
        return text
    tables: list[str] = [table["name"] for table in named[0].tables]
    if not tables:
        raise Invalid(_("%(file)s holds no table.", file=named[0].name))
    if len(tables) > 1:
        names = {"file": named[0].name, "input": label(name), "tables": ", ".join(tables)}
        raise Invalid(_("%(file)s has several tables. Name one under %(input)s: %(tables)s", **names))
    return tables[0]


def _read_column(workflow: Workflow, name: str, text: str, uploads: Sequence[UploadRow]) -> str:
    """Takes a heading, such as "Order Date", for the name that SQL has for its column."""
    identifier = as_identifier(text)
    is_known = any(identifier in table["columns"] for upload in uploads for table in upload.tables)
    if identifier and (is_known or not _accepts(workflow, name, text)):
        return identifier
    return text


def _read_period(name: str, unit: str, text: str, today: date) -> str:
    span = span_of(text[:100], today)
    if unit == "day":
        if span and span[0] == span[1]:
            return str(span[0])
        raise Invalid(_('%(name)s: give one day, such as %(day)s or "yesterday".', name=name, day=today))
    if span and months_in(*span) == 1:
        return f"{span[0]:%Y-%m}"
    raise Invalid(_('%(name)s: give one month, such as %(month)s or "last month".', name=name, month=f"{today:%Y-%m}"))


def _read_addresses(value: Any) -> list[str]:
    lines = value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) and "@" in line for line in lines):
        return []
    return [address for line in lines for address in split_addresses(line)]


def _accepts(workflow: Workflow, name: str, value: Any) -> bool:
    """Tells whether one input takes this value, whatever the others hold."""
    try:
        workflow.inputs.model_validate({name: value})
    except ValidationError as error:
        return not any(fault["loc"][:1] == (name,) for fault in error.errors())
    return True
