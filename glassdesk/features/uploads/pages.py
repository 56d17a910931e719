"""The page of a user's uploads, and of their outbox."""

from fastapi import APIRouter, Response

from glassdesk.core.i18n import _
from glassdesk.features.mail import queries as mail_queries
from glassdesk.features.uploads import queries
from glassdesk.store.files import uploads_of
from glassdesk.web.page import PageContext, PageRoute, UserPage

router = APIRouter(prefix="/files", route_class=PageRoute)


@router.get("")
async def files(visit: UserPage) -> Response:
    return await _show(visit)


@router.post("/{file_id}/delete")
async def delete_upload(visit: UserPage, file_id: str) -> Response:
    await visit.runtime.db.run(queries.remove, visit.user.id, file_id)
    return await _show(visit, _("Deleted."))


@router.post("/outbox/{message_id}/delete")
async def delete_unsent(visit: UserPage, message_id: str) -> Response:
    await visit.runtime.db.run(mail_queries.remove, visit.user.id, message_id)
    return await _show(visit, _("Deleted."))


async def _show(visit: PageContext, done: str = "") -> Response:
    db, id = visit.runtime.db, visit.user.id
    kept = {"uploads": await db.run(uploads_of, id), "unsent": await db.run(mail_queries.listing, id)}
    return visit.show("files.html", None, done, can_send=bool(visit.runtime.settings.smtp_url), **kept)
