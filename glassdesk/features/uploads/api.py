"""These routes take in uploads, and give out both those and the files that tools have returned."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from glassdesk.core.charts import CHART_TYPE, Chart
from glassdesk.core.controls import checked
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.reports.plotly import figure_of
from glassdesk.features.reports.service import Exports
from glassdesk.features.uploads import queries
from glassdesk.features.uploads.service import Uploads
from glassdesk.store import files
from glassdesk.store.files import uploads_of
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.downloads import file_response
from glassdesk.web.shapes import Limit, Offset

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


@router.post("/files", openapi_extra={"requestBody": {"content": _FORM, "required": True}})
async def upload(request: Request, runtime: App, user: Caller) -> Upload:
    """Its tables become the caller's own SQL tables."""
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Invalid(_("Send the file as the multipart field named file."))
        spelling = checked(Spelling, {name: value for name, value in form.items() if value})
        name, content = file.filename or "", await file.read()
    return Upload.model_validate(await runtime.service(Uploads).add(user, name, content, spelling))


@router.get("/files")
async def list_uploads(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Upload]:
    """Newest first."""
    return list(map(Upload.model_validate, (await runtime.db.run(uploads_of, user.id))[offset : offset + limit]))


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
    return file_response(await runtime.service(Exports).of(user, file, format))
