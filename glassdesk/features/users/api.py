"""These routes let an admin manage users and their API tokens."""

from fastapi import APIRouter, Depends

from glassdesk.features.users.service import UserAdmin
from glassdesk.features.users.shapes import NewToken, NewUser, TokenWish, UserChange, UserReply
from glassdesk.runtime.accounts import Accounts
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/users", tags=["users"], dependencies=[Depends(admin)])


@router.get("")
async def list_users(accounts: Service[Accounts], limit: Limit = 100, offset: Offset = 0) -> list[UserReply]:
    return [UserReply.model_validate(user) for user in await accounts.listing(limit, offset)]


@router.post("")
async def create_user(body: NewUser, accounts: Service[Accounts]) -> UserReply:
    user = await accounts.create(body.name, body.role, body.password, body.groups)
    return UserReply.model_validate(user)


@router.patch("/{name}")
async def change_user(name: str, body: UserChange, user_admin: Service[UserAdmin]) -> UserReply:
    if body.email is not None:
        await user_admin.set_email(name, body.email)
    user = await user_admin.change(name, body.role, body.groups, body.disabled)
    return UserReply.model_validate(user)


@router.delete("/{name}", status_code=204)
async def delete_user(name: str, user_admin: Service[UserAdmin], user: Caller) -> None:
    """Deletes a user with all their data. Their entries in the audit log stay, and so does what they have cost."""
    await user_admin.delete(name, user)


@router.post("/{name}/tokens")
async def issue_token(name: str, accounts: Service[Accounts], body: TokenWish | None = None) -> NewToken:
    """Makes an API token for a user. The token is shown this once, and only its digest is kept."""
    user = await accounts.named(name)
    kind = (body or TokenWish()).kind
    return NewToken(token=await accounts.issue_token(user, kind))
