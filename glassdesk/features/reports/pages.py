"""On this page an admin uploads the letterhead of Word documents."""

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.reports import form_state
from glassdesk.features.reports.letterheads import Letterheads
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/letterhead", route_class=PageRoute)


@router.get("")
async def letterhead(page: AdminPage, service: Service[Letterheads]) -> Response:
    return await _show(page, service)


@router.post("", dependencies=[unchanged(form_state.read_letterhead)])
async def upload(page: AdminPage, service: Service[Letterheads]) -> Response:
    file = (await page.request.form()).get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise Invalid(_("Choose a Word file first."))
    await service.put(page.user, file.filename, await file.read())
    return await _show(page, service, _("Saved."))


@router.post("/remove", dependencies=[unchanged(form_state.read_letterhead)])
async def remove(page: AdminPage, service: Service[Letterheads]) -> Response:
    await service.remove()
    return await _show(page, service, _("Deleted."))


async def _show(page: PageContext, service: Letterheads, done: str = "") -> Response:
    return page.show("letterhead.html", None, done, letterhead=await service.find())
