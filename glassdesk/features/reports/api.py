"""These routes let an admin manage the letterhead of Word documents."""

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.reports.letterheads import Letterhead, Letterheads
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.downloads import file_response

router = APIRouter(prefix="/api/letterhead", tags=["files"], dependencies=[Depends(admin)])

# The route reads its form itself, or FastAPI would take in the file before it asks who sends it.
_FIELDS = {"file": {"type": "string", "format": "binary"}}
_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": _FIELDS, "required": ["file"]}}}


@router.get("", response_class=Response)
async def download_letterhead(letterheads: Service[Letterheads]) -> Response:
    return file_response(await letterheads.get_file())


@router.put("", openapi_extra={"requestBody": {"content": _FORM, "required": True}})
async def put_letterhead(request: Request, letterheads: Service[Letterheads], user: Caller) -> Letterhead:
    """Takes a .docx file, whose header, footer and styles every Word document then gets."""
    async with request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise Invalid(_("Send the file as the multipart field named file."))
        content = await file.read()
    return await letterheads.put(user, file.filename or "", content)


@router.delete("", status_code=204)
async def remove_letterhead(letterheads: Service[Letterheads]) -> None:
    await letterheads.remove()
