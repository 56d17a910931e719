"""Defines what a routine is given for each run, and the JSON schema of that."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments

# The model chose the value of a `chosen` input in the chat, so each run must give it, as it must give a secret.
InputKind = Literal["value", "period", "secret", "file", "chosen"]


class FileTable(BaseModel):
    """This is a table of the file that a routine was recorded on. The routine's queries go on using these names."""

    name: str
    sheet: str = ""  # This is the part of the name that does not come from the file's.
    columns: dict[str, str] = {}  # Each has its type. There are none if the file had been deleted by then.


class Input(BaseModel):
    name: str
    # A period's default may be relative, such as "last month". That of a required input only shows its type.
    default: JsonValue
    kind: InputKind = "value"
    tables: list[FileTable] = []
    upload_id: str = ""  # This is the file that it was recorded on.
    is_open_ended: bool = False  # A step takes only the start of this period, so it must last until today.
    is_confirmed: bool = False  # The owner has set its default, which so holds for any file.

    @property
    def is_required(self) -> bool:
        return self.kind in ("secret", "chosen")


def values_of(inputs: Iterable[Input]) -> Arguments:
    """Returns each input's value under its name. In a plan that is being run, the defaults are the given values."""
    return {each.name: each.default for each in inputs}


def schema_of(inputs: list[Input], is_for_a_run: bool = True) -> dict[str, Any]:
    required = [each.name for each in inputs if each.is_required and is_for_a_run]
    properties = {each.name: _schema_of_input(each) for each in inputs}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema_of_input(plan_input: Input) -> dict[str, Any]:
    schema = _schema_of_value(plan_input.default)
    if plan_input.kind == "secret":
        return schema | {"format": "password"}
    if plan_input.kind == "chosen":
        return schema | {"description": _("The model chose this in the chat, so each run asks for it.")}
    schema["default"] = plan_input.default
    if plan_input.kind == "period":
        schema["format"] = "period"
        schema["description"] = _('Such as 2024-05, 2024-05-31, "last month" or "yesterday"')
    if plan_input.kind == "file":
        schema["format"] = "upload"
    return schema


def _schema_of_value(value: JsonValue) -> dict[str, Any]:
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of_value(value[0] if value else "")}
    if isinstance(value, bool):
        return {"type": "boolean"}
    if isinstance(value, int | float):
        return {"type": "number"}
    return {"type": "string"}
