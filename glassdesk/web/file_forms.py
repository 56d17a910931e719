"""Reads a file that is sent to the API.

Such a route reads its form itself, or FastAPI would take in the whole file before it asks who sends it.
"""

from dataclasses import dataclass
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _


@dataclass(frozen=True)
class SentFile:
    name: str
    content: bytes
    # These are the form's other fields, without the empty ones.
    fields: dict[str, Any]


def describe_file_form(**other_fields: Any) -> dict[str, Any]:
    """Returns the `openapi_extra` of a route that takes a file, and perhaps other fields with these schemas."""
    properties = {"file": {"type": "string", "format": "binary"}, **other_fields}
    schema = {"type": "object", "properties": properties, "required": ["file"]}
    return {"requestBody": {"content": {"multipart/form-data": {"schema": schema}}, "required": True}}


async def read_file_form(request: Request) -> SentFile:
    async with request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise Invalid(_("Send the file as the multipart field named file."))
        fields = {name: value for name, value in form.items() if value and name != "file"}
        return SentFile(file.filename or "", await file.read(), fields)
