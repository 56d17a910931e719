"""On this page an admin finds, adds, changes and deletes users."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Response
from pydantic import BaseModel

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.users import Role, User
from glassdesk.features.users import form_state
from glassdesk.features.users.invitations.pages import show_links
from glassdesk.features.users.invitations.service import Invitations
from glassdesk.features.users.service import UserAdmin
from glassdesk.runtime.accounts import Accounts, check_password
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service, public_address_of, sign_in_of
from glassdesk.web.page import AdminPage, PageRoute
from glassdesk.web.shapes import Offset
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/users", route_class=PageRoute)

PAGE_SIZE = 100


class UserForm(BaseModel):
    name: str = ""
    email: str = ""
    role: Role = "member"
    groups: str = ""
    password: str = ""
    active: bool = False
    revoke_tokens: bool = False
    mail: bool = False


@dataclass
class _Listing:
    """A listing is the part of the users that the page's address asks for. Its forms lead back to the same part."""

    page: AdminPage
    accounts: Service[Accounts]
    invitations: Service[Invitations]
    find: str = ""
    offset: Offset = 0

    async def show(self, error: GlassdeskError | None = None, done: str = "") -> Response:
        found = [user for user in await self.accounts.listing() if self._matches(user)]
        end = self.offset + PAGE_SIZE
        invited = await self.invitations.list_open()
        newcomers = set(await self.invitations.list_newcomers())
        return self.page.show(
            "users.html",
            error,
            done,
            users=found[self.offset : end],
            find=self.find,
            view=self._query_for(self.offset),
            next_view=self._query_for(end) if end < len(found) else "",
            invited=invited,
            newcomers=newcomers,
            uninvited=len(newcomers - invited.keys()),
            can_mail=self.invitations.can_mail,
            state_of=form_state.state_of,
        )

    def _matches(self, user: User) -> bool:
        wanted = self.find.strip().casefold()
        return any(wanted in text.casefold() for text in (user.name, user.email or "", *user.groups))

    def _query_for(self, offset: int) -> str:
        if not self.find and not offset:
            return ""
        return "?" + urlencode({"find": self.find, "offset": offset})


Listing = Annotated[_Listing, Depends()]


@router.get("")
async def users(listing: Listing) -> Response:
    return await listing.show()


@router.post("")
async def add(
    page: AdminPage,
    listing: Listing,
    accounts: Service[Accounts],
    user_admin: Service[UserAdmin],
    invitations: Service[Invitations],
    form: Annotated[UserForm, Form()],
) -> Response:
    try:
        user_admin.check_email(form.email.strip())
        user = await accounts.create(form.name.strip(), form.role, form.password or None, split_names(form.groups))
    except GlassdeskError as error:
        return await listing.show(error)
    await user_admin.set_email(user.name, form.email)
    if form.password:
        return await listing.show(done=_("%(name)s can now sign in.", name=user.name))
    invited = await invitations.invite(page.user, [user.name], public_address_of(page.request), form.mail)
    return await show_links(page, invited)


@router.post("/{name}", dependencies=[unchanged(form_state.read_user)])
async def change(
    page: AdminPage,
    listing: Listing,
    accounts: Service[Accounts],
    user_admin: Service[UserAdmin],
    name: str,
    form: Annotated[UserForm, Form()],
) -> Response:
    # The password and the address are checked first and set last, so that a refused form changes nothing.
    has_new_email = form.email.strip() != ((await accounts.named(name)).email or "")
    if has_new_email:
        user_admin.check_email(form.email.strip())
    if form.password:
        check_password(form.password)
    await user_admin.change(name, form.role, split_names(form.groups), disabled=not form.active)
    if has_new_email:
        await user_admin.set_email(name, form.email)
    if form.password:
        await accounts.set_password(
            name, form.password, keep_sign_in=sign_in_of(page.request), revoke_tokens=form.revoke_tokens
        )
    return await listing.show(done=_("The changes to %(name)s are saved.", name=name))


@router.post("/{name}/delete", dependencies=[unchanged(form_state.read_user)])
async def delete(page: AdminPage, listing: Listing, user_admin: Service[UserAdmin], name: str) -> Response:
    await user_admin.delete(name, page.user)
    return await listing.show(done=_("%(name)s and their data are deleted.", name=name))
