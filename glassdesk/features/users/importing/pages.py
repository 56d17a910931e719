"""On this page an admin previews a file of users, and then imports it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from glassdesk.features.users.importing.service import UserImport
from glassdesk.features.users.importing.shapes import MAX_USERS
from glassdesk.features.users.invitations.pages import show_links
from glassdesk.features.users.invitations.service import Invitations
from glassdesk.web.dependencies import Service, public_address_of
from glassdesk.web.page import AdminPage, PageRoute

router = APIRouter(prefix="/admin/users/import", route_class=PageRoute)

Tick = Annotated[bool, Form()]


@router.get("")
async def choose_file(page: AdminPage) -> Response:
    return page.show("user_import.html", most=MAX_USERS, preview=None)


@router.post("/preview")
async def show_preview(
    page: AdminPage, importer: Service[UserImport], invitations: Service[Invitations], file: UploadFile
) -> Response:
    preview = await importer.preview(page.user, file.filename or "", await file.read())
    values = {"most": MAX_USERS, "preview": preview, "file_name": file.filename, "can_mail": invitations.can_mail}
    return await asyncio.to_thread(lambda: page.show("user_import.html", None, "", **values))


@router.post("/apply")
async def apply(
    page: AdminPage,
    importer: Service[UserImport],
    invitations: Service[Invitations],
    plan: Annotated[str, Form()] = "",
    change_existing: Tick = False,
    make_admins: Tick = False,
    mail: Tick = False,
) -> Response:
    rows = await importer.apply(page.user, plan, change_existing, make_admins)
    names = [row.name for row in rows if row.action == "create"]
    invited = await invitations.invite(page.user, names, public_address_of(page.request), mail)
    return await show_links(page, invited, "user_imported.html", rows=rows)
