"""Serves the page of a user's uploads and outbox."""

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.mail.service import Mail
from glassdesk.features.uploads.service import Uploads
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage

router = APIRouter(prefix="/files", route_class=PageRoute)


@router.get("")
async def files(
    page: UserPage, uploads: Service[Uploads], mail: Service[Mail], settings: Service[Settings]
) -> Response:
    return await _show(page, uploads, mail, settings)


@router.post("/{file_id}/delete")
async def delete_upload(
    page: UserPage, file_id: str, uploads: Service[Uploads], mail: Service[Mail], settings: Service[Settings]
) -> Response:
    await uploads.delete(page.user, file_id)
    return await _show(page, uploads, mail, settings, _("Deleted."))


@router.post("/outbox/{message_id}/delete")
async def delete_unsent(
    page: UserPage, message_id: str, uploads: Service[Uploads], mail: Service[Mail], settings: Service[Settings]
) -> Response:
    await mail.delete_unsent(page.user, message_id)
    return await _show(page, uploads, mail, settings, _("Deleted."))


async def _show(page: PageContext, uploads: Uploads, mail: Mail, settings: Settings, done: str = "") -> Response:
    return page.show(
        "files.html",
        done=done,
        uploads=await uploads.list_for(page.user),
        unsent=await mail.list_outbox(page.user),
        can_send=bool(settings.smtp_url),
    )
