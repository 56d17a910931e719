"""Users and their API tokens."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import Role
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.accounts import TokenKind
from glassdesk.web.dependencies import App, Caller, admin
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api/users", tags=["users"], dependencies=[Depends(admin)])


class UserReply(BaseModel, from_attributes=True):
    name: str
    role: Role
    groups: list[str]
    disabled: bool
    email: str | None


class NewUser(Body):
    name: str
    role: Role = "member"
    password: str | None = None
    groups: tuple[str, ...] = ()


class UserChange(Body):
    role: Role | None = None
    groups: list[str] | None = None
    disabled: bool | None = None
    email: str | None = None


class TokenWish(Body):
    for_agent: bool = False
    for_metrics: bool = False

    @property
    def kind(self) -> TokenKind:
        if self.for_agent and self.for_metrics:
            raise Invalid(_("A token is for an agent or for the metrics: choose one."))
        if self.for_metrics:
            return "metrics"
        return "agent" if self.for_agent else "api"


class NewToken(BaseModel):
    token: str


@router.get("")
async def list_users(runtime: App, limit: Limit = 100, offset: Offset = 0) -> list[UserReply]:
    return [UserReply.model_validate(user) for user in await runtime.accounts.listing(limit, offset)]


@router.post("")
async def create_user(body: NewUser, runtime: App) -> UserReply:
    return UserReply.model_validate(await runtime.accounts.create(body.name, body.role, body.password, body.groups))


@router.patch("/{name}")
async def change_user(name: str, body: UserChange, runtime: App) -> UserReply:
    if body.email is not None:
        await runtime.service(UserAdmin).set_email(name, body.email)
    return UserReply.model_validate(
        await runtime.service(UserAdmin).change(name, body.role, body.groups, body.disabled)
    )


@router.delete("/{name}", status_code=204)
async def delete_user(name: str, runtime: App, user: Caller) -> None:
    """With all their data. Their entries in the audit log stay, and so does what they have cost."""
    await runtime.service(UserAdmin).delete(name, user)


@router.post("/{name}/tokens")
async def issue_token(name: str, runtime: App, body: TokenWish | None = None) -> NewToken:
    """The token is shown this once. Only its digest is kept."""
    user = await runtime.accounts.named(name)
    return NewToken(token=await runtime.accounts.issue_token(user, (body or TokenWish()).kind))
