"""These pages sign the first admin in by a link, and let each user manage their password, address and tokens."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from glassdesk.core.errors import GlassdeskError, Invalid, NotFound, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.features.users import form_state
from glassdesk.features.users.service import UserAdmin
from glassdesk.features.users.shapes import TokenWish
from glassdesk.runtime.accounts import Accounts
from glassdesk.web.dependencies import Service, address_of, keep_sign_in, sign_in_of
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(route_class=PageRoute)

Field = Annotated[str, Form()]
Tick = Annotated[bool, Form()]


@router.get("/setup")
async def setup(request: Request, accounts: Service[Accounts], token: str = "") -> Response:
    try:
        return keep_sign_in(request, go_to("/"), await accounts.use_link(token))
    except NotFound:
        # The link works once, but a browser that is signed in may open it again.
        if await accounts.holder(sign_in_of(request), "browser"):
            return go_to("/")
        raise


@router.get("/account")
async def account(page: UserPage, accounts: Service[Accounts], saved: bool = False) -> Response:
    return await _show(page, accounts, done=_("Your password is saved.") if saved else "")


@router.post("/account/password")
async def change_password(
    page: UserPage,
    accounts: Service[Accounts],
    current: Field = "",
    password: Field = "",
    again: Field = "",
    revoke_tokens: Tick = False,
) -> Response:
    user = page.user
    try:
        if password != again:
            raise Invalid(_("The two new passwords differ: type them again."))
        if user.has_password:
            await accounts.verify(user.name, current, address_of(page.request))
        await accounts.set_password(user.name, password, sign_in_of(page.request), revoke_tokens)
    except NotSignedIn:
        return await _show(page, accounts, Invalid(_("The current password is wrong.")))
    except GlassdeskError as error:
        return await _show(page, accounts, error)
    return go_to("/account?saved=1")


@router.post("/account/email", dependencies=[unchanged(form_state.read_own_email, user_page)])
async def change_email(
    page: UserPage, accounts: Service[Accounts], user_admin: Service[UserAdmin], email: Field = ""
) -> Response:
    user = await user_admin.set_email(page.user.name, email)
    return await _show(replace(page, user=user), accounts, done=_("Saved."))


@router.post("/account/tokens")
async def issue_token(
    page: UserPage, accounts: Service[Accounts], for_agent: Tick = False, for_metrics: Tick = False
) -> Response:
    kind = TokenWish(for_agent=for_agent, for_metrics=for_metrics).kind
    token = await accounts.issue_token(page.user, kind)
    return await _show(page, accounts, new_token=token)


@router.post("/account/tokens/{token_id}/revoke")
async def revoke_token(page: UserPage, accounts: Service[Accounts], token_id: str) -> Response:
    await accounts.revoke_token(page.user, token_id)
    return go_to("/account")


async def _show(
    page: PageContext, accounts: Accounts, error: GlassdeskError | None = None, done: str = "", new_token: str = ""
) -> Response:
    tokens = await accounts.tokens(page.user)
    return page.show("account.html", error, done, tokens=tokens, new_token=new_token)
