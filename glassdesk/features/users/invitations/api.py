"""These routes let an admin make, list and withdraw invitations."""

from datetime import datetime

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from glassdesk.features.users.importing.shapes import MAX_USERS
from glassdesk.features.users.invitations.service import Invitation, Invitations
from glassdesk.web.dependencies import Caller, Service, admin, public_address_of
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api/invitations", tags=["users"], dependencies=[Depends(admin)])


class InvitationWish(Body):
    users: list[str] = Field(max_length=MAX_USERS)
    mail: bool = False


class OpenInvitation(BaseModel):
    name: str
    expires_at: datetime


@router.get("")
async def list_invitations(
    invitations: Service[Invitations], limit: Limit = 1000, offset: Offset = 0
) -> list[OpenInvitation]:
    expiries = list((await invitations.list_open()).items())[offset : offset + limit]
    return [OpenInvitation(name=name, expires_at=expires_at) for name, expires_at in expiries]


@router.post("")
async def invite(
    body: InvitationWish, request: Request, invitations: Service[Invitations], user: Caller
) -> list[Invitation]:
    """Makes a link for each of these users, and ends their earlier one. The links are shown this once."""
    names = await invitations.check_newcomers(body.users)
    return await invitations.invite(user, names, public_address_of(request), body.mail)


@router.delete("/{name}", status_code=204)
async def withdraw_invitation(name: str, invitations: Service[Invitations]) -> None:
    await invitations.withdraw(name)
