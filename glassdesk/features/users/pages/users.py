"""The users page."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel
from sqlmodel import Session

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.users import Role, User
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime.accounts import check_password
from glassdesk.store import accounts
from glassdesk.web.dependencies import sign_in_of
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/users", route_class=PageRoute)


class UserForm(BaseModel):
    name: str = ""
    role: Role = "member"
    groups: str = ""
    password: str = ""
    active: bool = False
    revoke_tokens: bool = False


def _state_of(user: User) -> object:
    return user.id, user.role, user.groups, user.disabled


def _stored(session: Session, sent: Sent) -> object:
    return _state_of(accounts.as_user(accounts.named(session, sent["name"])))


@router.get("")
async def users(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("")
async def add(visit: AdminPage, form: Annotated[UserForm, Form()]) -> Response:
    try:
        user = await visit.runtime.accounts.create(form.name.strip(), form.role, form.password, form.groups.split(","))
    except GlassdeskError as error:
        return await _show(visit, error)
    return await _show(visit, done=_("%(name)s can now sign in.", name=user.name))


@router.post("/{name}", dependencies=[unchanged(_stored)])
async def change(visit: AdminPage, name: str, form: Annotated[UserForm, Form()]) -> Response:
    if form.password:  # checked first and set last, so that a refused form changes nothing
        check_password(form.password)
    await visit.runtime.service(UserAdmin).change(name, form.role, form.groups.split(","), disabled=not form.active)
    if form.password:
        await visit.runtime.accounts.set_password(
            name, form.password, keep_sign_in=sign_in_of(visit.request), revoke_tokens=form.revoke_tokens
        )
    return await _show(visit, done=_("The changes to %(name)s are saved.", name=name))


@router.post("/{name}/delete", dependencies=[unchanged(_stored)])
async def delete(visit: AdminPage, name: str) -> Response:
    await visit.runtime.service(UserAdmin).delete(name, visit.user)
    return await _show(visit, done=_("%(name)s and their data are deleted.", name=name))


async def _show(visit: PageContext, error: GlassdeskError | None = None, done: str = "") -> Response:
    return visit.show("users.html", error, done, users=await visit.runtime.accounts.listing(), state_of=_state_of)
