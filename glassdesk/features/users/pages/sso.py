"""To the company's sign-in, and back."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.features.users.oidc import PATH, VISIT_SECONDS, SingleSignOn
from glassdesk.web.dependencies import App, keep_sign_in, root_of
from glassdesk.web.page import PageRoute, go_to

router = APIRouter(prefix=PATH, route_class=PageRoute)

COOKIE = "glassdesk_visit"


async def _set_up(runtime: App) -> SingleSignOn:
    if not runtime.settings.oidc_issuer:
        raise NotFound(_("Single sign-on is not set up here."))
    return runtime.service(SingleSignOn)


Sso = Annotated[SingleSignOn, Depends(_set_up)]


@router.get("")
async def begin(request: Request, sso: Sso) -> Response:
    address, kept = await sso.begin()
    response, secure = go_to(address), request.url.scheme == "https"
    response.set_cookie(COOKIE, kept, VISIT_SECONDS, path=root_of(request) + PATH, httponly=True, secure=secure)
    return response


@router.get("/callback")
async def finish(request: Request, sso: Sso) -> Response:
    response = keep_sign_in(
        request, go_to("/"), await sso.finish(request.cookies.get(COOKIE, ""), request.query_params)
    )
    response.delete_cookie(COOKIE, path=root_of(request) + PATH)
    return response
