"""Uploads, the files that tools have returned, exported threads, and the outbox."""

from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from glassdesk.core.charts import CHART_TYPE, Chart
from glassdesk.core.controls import checked
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import File
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.history.thread_export import Format, export
from glassdesk.features.mail import queries as mail_queries
from glassdesk.features.reports.plotly import figure_of
from glassdesk.features.uploads import queries
from glassdesk.store import files
from glassdesk.text.cleaning import as_file_name
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import Limit, Offset
from glassdesk.web.views.outputs import PICTURES, SOUNDS

router = APIRouter(prefix="/api", tags=["files"])

# The route reads its form itself, or FastAPI would take in 50 MB before it asks who sends them.
_FIELDS = {"file": {"type": "string", "format": "binary"}, **Spelling.model_json_schema()["properties"]}
_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": _FIELDS, "required": ["file"]}}}


class Upload(BaseModel, from_attributes=True):
    id: str
    name: str
    size: int
    created_at: datetime
    tables: list[Table]
    pages: int
    notes: list[str]


class Unsent(BaseModel, from_attributes=True):
    id: str
    created_at: datetime
    to: list[str]
    subject: str
    body: str
    attached: list[str]


@router.post("/files", openapi_extra={"requestBody": {"content": _FORM, "required": True}})
async def upload(request: Request, runtime: App, user: Caller) -> Upload:
    """Its tables become the caller's own SQL tables."""
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Invalid(_("Send the file as the multipart field named file."))
        spelling = checked(Spelling, {name: value for name, value in form.items() if value})
        name, content = file.filename or "", await file.read()
    return Upload.model_validate(await runtime.business.uploads.add(user, name, content, spelling))


@router.get("/files")
async def list_uploads(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Upload]:
    """Newest first."""
    return list(map(Upload.model_validate, (await runtime.db.run(queries.listing, user.id))[offset : offset + limit]))


@router.delete("/files/{file_id}", status_code=204)
async def delete_upload(file_id: str, runtime: App, user: Caller) -> None:
    await runtime.db.run(queries.remove, user.id, file_id)


@router.get("/files/{file_id}", response_class=Response)
async def download(
    file_id: str, runtime: App, user: Caller, format: Literal["xlsx", "csv", "png", "plotly"] | None = None
) -> Response:
    """A step's table comes as `xlsx` or `csv`, and its chart as `png` or `plotly`."""
    file = await runtime.db.run(files.owned, user.id, file_id)
    if format == "plotly" and file.media_type == CHART_TYPE:
        figure: dict[str, Any] = figure_of(Chart.model_validate_json(file.content))
        return JSONResponse(figure, headers={"Cache-Control": "private, no-cache"})
    return _as_response(await runtime.business.exports.of(user, file, format))


@router.get("/threads/{thread_id}/export", response_class=Response)
async def export_thread(thread_id: str, runtime: App, user: Caller, format: Format = "html") -> Response:
    """With its steps, as one file."""
    return _as_response(await export(runtime, user, thread_id, format))


@router.get("/outbox")
async def list_outbox(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Unsent]:
    """The caller's mail that was not sent, as no server is set. Newest first."""
    return list(
        map(Unsent.model_validate, (await runtime.db.run(mail_queries.listing, user.id))[offset : offset + limit])
    )


@router.get("/outbox/{message_id}", response_class=Response)
async def download_unsent(message_id: str, runtime: App, user: Caller) -> Response:
    """As a file that mail programs open."""
    row = await runtime.db.run(mail_queries.owned, user.id, message_id)
    return _as_response(File(f"{as_file_name(row.subject)}.eml", "message/rfc822", row.content))


@router.delete("/outbox/{message_id}", status_code=204)
async def delete_unsent(message_id: str, runtime: App, user: Caller) -> None:
    await runtime.db.run(mail_queries.remove, user.id, message_id)


def _as_response(file: File) -> Response:
    how = "inline" if file.media_type in PICTURES + SOUNDS else "attachment"
    headers = {
        "Content-Disposition": f"{how}; filename*=UTF-8''{quote(file.name)}",
        "Content-Security-Policy": "sandbox",
        "Cache-Control": "private, no-cache",
    }
    # A script's own type would let a page of ours load it as one.
    is_code = "script" in file.media_type or file.media_type == "text/css"
    return Response(file.content, headers=headers, media_type="text/plain" if is_code else file.media_type)
