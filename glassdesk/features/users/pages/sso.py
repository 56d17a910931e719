"""These routes send a browser to the company's sign-in, and take it back."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.users.oidc import ATTEMPT_SECONDS, PATH, SingleSignOn
from glassdesk.web.dependencies import Service, keep_sign_in, root_of
from glassdesk.web.page import PageRoute, go_to

router = APIRouter(prefix=PATH, route_class=PageRoute)

# It holds a sign-in that has been begun, sealed.
COOKIE = "glassdesk_visit"


async def _require_sso(settings: Service[Settings], sso: Service[SingleSignOn]) -> SingleSignOn:
    if not settings.oidc_issuer:
        raise NotFound(_("Single sign-on is not set up here."))
    return sso


Sso = Annotated[SingleSignOn, Depends(_require_sso)]


@router.get("")
async def begin(request: Request, sso: Sso) -> Response:
    address, sealed_attempt = await sso.begin()
    response = go_to(address)
    secure = request.url.scheme == "https"
    response.set_cookie(
        COOKIE, sealed_attempt, ATTEMPT_SECONDS, path=root_of(request) + PATH, httponly=True, secure=secure
    )
    return response


@router.get("/callback")
async def finish(request: Request, sso: Sso) -> Response:
    token = await sso.finish(request.cookies.get(COOKIE, ""), request.query_params)
    response = keep_sign_in(request, go_to("/"), token)
    response.delete_cookie(COOKIE, path=root_of(request) + PATH)
    return response
