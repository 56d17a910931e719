"""These routes let an admin manage the letterhead of Word documents."""

from fastapi import APIRouter, Depends, Request, Response

from glassdesk.features.reports.letterheads import Letterhead, Letterheads
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.downloads import file_response
from glassdesk.web.file_forms import describe_file_form, read_file_form

router = APIRouter(prefix="/api/letterhead", tags=["files"], dependencies=[Depends(admin)])


@router.get("", response_class=Response)
async def download_letterhead(letterheads: Service[Letterheads]) -> Response:
    return file_response(await letterheads.get_file())


@router.put("", openapi_extra=describe_file_form())
async def put_letterhead(request: Request, letterheads: Service[Letterheads], user: Caller) -> Letterhead:
    """Takes a .docx file, whose header, footer and styles every Word document then gets."""
    sent = await read_file_form(request)
    return await letterheads.put(user, sent.name, sent.content)


@router.delete("", status_code=204)
async def remove_letterhead(letterheads: Service[Letterheads]) -> None:
    await letterheads.remove()
