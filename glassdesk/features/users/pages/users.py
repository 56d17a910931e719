"""On this page an admin adds, changes and deletes users."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.users import Role
from glassdesk.features.users import form_state
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime.accounts import Accounts, check_password
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service, sign_in_of
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/users", route_class=PageRoute)


class UserForm(BaseModel):
    name: str = ""
    role: Role = "member"
    groups: str = ""
    password: str = ""
    active: bool = False
    revoke_tokens: bool = False


@router.get("")
async def users(page: AdminPage, accounts: Service[Accounts]) -> Response:
    return await _show(page, accounts)


@router.post("")
async def add(page: AdminPage, accounts: Service[Accounts], form: Annotated[UserForm, Form()]) -> Response:
    try:
        user = await accounts.create(form.name.strip(), form.role, form.password, split_names(form.groups))
    except GlassdeskError as error:
        return await _show(page, accounts, error)
    return await _show(page, accounts, done=_("%(name)s can now sign in.", name=user.name))


@router.post("/{name}", dependencies=[unchanged(form_state.read_user)])
async def change(
    page: AdminPage,
    accounts: Service[Accounts],
    user_admin: Service[UserAdmin],
    name: str,
    form: Annotated[UserForm, Form()],
) -> Response:
    # The password is checked first and set last, so that a refused form changes nothing.
    if form.password:
        check_password(form.password)
    await user_admin.change(name, form.role, split_names(form.groups), disabled=not form.active)
    if form.password:
        await accounts.set_password(
            name, form.password, keep_sign_in=sign_in_of(page.request), revoke_tokens=form.revoke_tokens
        )
    return await _show(page, accounts, done=_("The changes to %(name)s are saved.", name=name))


@router.post("/{name}/delete", dependencies=[unchanged(form_state.read_user)])
async def delete(page: AdminPage, accounts: Service[Accounts], user_admin: Service[UserAdmin], name: str) -> Response:
    await user_admin.delete(name, page.user)
    return await _show(page, accounts, done=_("%(name)s and their data are deleted.", name=name))


async def _show(page: PageContext, accounts: Accounts, error: GlassdeskError | None = None, done: str = "") -> Response:
    return page.show("users.html", error, done, users=await accounts.listing(), state_of=form_state.state_of)
