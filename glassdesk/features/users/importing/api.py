"""These routes let an admin preview a file of users, and then import it."""

from fastapi import APIRouter, Depends, Request, UploadFile
from pydantic import BaseModel

from glassdesk.features.users.importing.service import UserImport
from glassdesk.features.users.importing.shapes import ImportPreview, PlannedRow
from glassdesk.features.users.invitations.service import Invitation, Invitations
from glassdesk.web.dependencies import Caller, Service, admin, public_address_of
from glassdesk.web.shapes import Body

router = APIRouter(prefix="/api/users/import", tags=["users"], dependencies=[Depends(admin)])


class ImportWish(Body):
    plan: str
    change_existing: bool = False
    make_admins: bool = False
    mail: bool = False


class ImportedUsers(BaseModel):
    rows: list[PlannedRow]
    invitations: list[Invitation]


@router.post("/preview")
async def preview_import(file: UploadFile, importer: Service[UserImport], user: Caller) -> ImportPreview:
    """Says what each line of a CSV file or a workbook would do. Nothing is stored."""
    return await importer.preview(user, file.filename or "", await file.read())


@router.post("")
async def import_users(
    body: ImportWish, request: Request, importer: Service[UserImport], invitations: Service[Invitations], user: Caller
) -> ImportedUsers:
    """Applies a preview's plan, and invites the new users. Their links are shown this once."""
    rows = await importer.apply(user, body.plan, body.change_existing, body.make_admins)
    names = [row.name for row in rows if row.action == "create"]
    invited = await invitations.invite(user, names, public_address_of(request), body.mail)
    return ImportedUsers(rows=rows, invitations=invited)
