"""These routes take in uploads, and give out both those and the files that tools have returned."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from glassdesk.core.charts import CHART_TYPE, Chart
from glassdesk.core.controls import validate_as
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.reports.plotly import figure_of
from glassdesk.features.reports.service import Exports
from glassdesk.features.uploads.service import Uploads
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.downloads import file_response
from glassdesk.web.file_forms import describe_file_form, read_file_form
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api", tags=["files"])

_SPELLING_FIELDS = Spelling.model_json_schema()["properties"]


class Upload(BaseModel, from_attributes=True):
    id: str
    name: str
    size: int
    created_at: datetime
    tables: list[Table]
    pages: int
    notes: list[str]


@router.post("/files", openapi_extra=describe_file_form(**_SPELLING_FIELDS))
async def upload(request: Request, uploads: Service[Uploads], user: Caller) -> Upload:
    """Takes in a file. Its tables become the caller's own SQL tables."""
    sent = await read_file_form(request)
    spelling = validate_as(Spelling, {name: value for name, value in sent.fields.items() if name in _SPELLING_FIELDS})
    return Upload.model_validate(await uploads.add(user, sent.name, sent.content, spelling))


@router.get("/files")
async def list_uploads(
    uploads: Service[Uploads], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[Upload]:
    """Lists the caller's uploads, the newest first."""
    rows = await uploads.list_for(user)
    return [Upload.model_validate(row) for row in rows[offset : offset + limit]]


@router.delete("/files/{file_id}", status_code=204)
async def delete_upload(file_id: str, uploads: Service[Uploads], user: Caller) -> None:
    await uploads.delete(user, file_id)


@router.get("/files/{file_id}", response_class=Response)
async def download(
    file_id: str,
    uploads: Service[Uploads],
    exports: Service[Exports],
    user: Caller,
    format: Literal["xlsx", "csv", "png", "plotly"] | None = None,
) -> Response:
    """Returns one of the caller's files. A step's table comes as `xlsx` or `csv`, its chart as `png` or `plotly`."""
    file = await uploads.get_readable_file(user, file_id)
    if format == "plotly" and file.media_type == CHART_TYPE:
        figure: dict[str, Any] = figure_of(Chart.model_validate_json(file.content))
        return JSONResponse(figure, headers={"Cache-Control": "private, no-cache"})
    return file_response(await exports.of(user, file, format))
