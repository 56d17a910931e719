"""The first admin's link, and each user's own password and API tokens."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlmodel import Session

from glassdesk.core.errors import GlassdeskError, Invalid, NotFound, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.features.users.api import TokenWish
from glassdesk.features.users.service import UserAdmin
from glassdesk.store.accounts import by_id
from glassdesk.web.dependencies import App, address_of, keep_sign_in, sign_in_of
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, user_page
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(route_class=PageRoute)

Field = Annotated[str, Form()]
Tick = Annotated[bool, Form()]


@router.get("/setup")
async def setup(request: Request, runtime: App, token: str = "") -> Response:
    try:
        return keep_sign_in(request, go_to("/"), await runtime.accounts.use_link(token))
    except NotFound:
        if await runtime.accounts.holder(sign_in_of(request), "browser"):
            return go_to("/")
        raise


@router.get("/account")
async def account(visit: UserPage, saved: bool = False) -> Response:
    return await _show(visit, done=_("Your password is saved.") if saved else "")


@router.post("/account/password")
async def change_password(
    visit: UserPage, current: Field = "", password: Field = "", again: Field = "", revoke_tokens: Tick = False
) -> Response:
    accounts, user = visit.runtime.accounts, visit.user
    try:
        if password != again:
            raise Invalid(_("The two new passwords differ: type them again."))
        if user.has_password:
            await accounts.verify(user.name, current, address_of(visit.request))
        await accounts.set_password(user.name, password, sign_in_of(visit.request), revoke_tokens)
    except NotSignedIn:
        return await _show(visit, Invalid(_("The current password is wrong.")))
    except GlassdeskError as error:
        return await _show(visit, error)
    return go_to("/account?saved=1")


def _stored_email(session: Session, sent: Sent) -> str:
    return by_id(session, sent.user.id).email or ""


@router.post("/account/email", dependencies=[unchanged(_stored_email, user_page)])
async def change_email(visit: UserPage, email: Field = "") -> Response:
    user = await visit.runtime.service(UserAdmin).set_email(visit.user.name, email)
    return await _show(replace(visit, user=user), done=_("Saved."))


@router.post("/account/tokens")
async def issue_token(visit: UserPage, for_agent: Tick = False, for_metrics: Tick = False) -> Response:
    kind = TokenWish(for_agent=for_agent, for_metrics=for_metrics).kind
    return await _show(visit, new_token=await visit.runtime.accounts.issue_token(visit.user, kind))


@router.post("/account/tokens/{token_id}/revoke")
async def revoke_token(visit: UserPage, token_id: str) -> Response:
    await visit.runtime.accounts.revoke_token(visit.user, token_id)
    return go_to("/account")


async def _show(
    visit: PageContext, error: GlassdeskError | None = None, done: str = "", new_token: str = ""
) -> Response:
    tokens = await visit.runtime.accounts.tokens(visit.user)
    return visit.show("account.html", error, done, tokens=tokens, new_token=new_token)
