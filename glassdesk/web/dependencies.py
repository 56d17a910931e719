"""Defines the dependencies that every HTTP route uses: the services that it needs, and who is calling."""

from datetime import UTC
from typing import TYPE_CHECKING, Annotated, TypeAlias, TypeVar

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from glassdesk.core.actors import Actor, actor
from glassdesk.core.errors import Forbidden, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.time_zones import choose_zone, reader_zone
from glassdesk.core.users import User
from glassdesk.runtime.accounts import SIGN_IN_LIFE, Accounts
from glassdesk.runtime.runtime import Runtime

COOKIE = "glassdesk_sign_in"
# public/chat.js sets this cookie to the browser's time zone.
ZONE_COOKIE = "glassdesk_zone"

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


_Kind = TypeVar("_Kind")

if TYPE_CHECKING:
    Service: TypeAlias = Annotated[_Kind, "a service of the runtime"]
else:

    class Service:
        """A route asks for a service by its type, as in `memories: Service[Memories]`."""

        def __class_getitem__(cls, kind):
            async def provide(request: Request):
                return service_of(request, kind)

            return Annotated[kind, Depends(provide)]


def service_of(request: Request, kind: type[_Kind]) -> _Kind:
    runtime: Runtime = request.app.state.runtime
    return runtime.service(kind)


async def token_user(request: Request, bearer: Bearer) -> User:
    """Returns the user whose API token the request carries."""
    if bearer:
        user = await service_of(request, Accounts).holder(bearer.credentials, "api", "agent", "setting")
        if user:
            actor.set(Actor.of(user, "api"))
            reader_zone.set(UTC)
            return user
    raise NotSignedIn(_("Send a valid API token, as Authorization: Bearer TOKEN."))


async def browser_user(request: Request) -> User:
    """Returns the user whose sign-in cookie the request carries."""
    user = await service_of(request, Accounts).holder(sign_in_of(request), "browser")
    if user:
        actor.set(Actor.of(user, "page"))
        reader_zone.set(choose_zone(request.cookies.get(ZONE_COOKIE), user.timezone))
        return user
    raise NotSignedIn(_("Sign in, or send an API token as Authorization: Bearer TOKEN."))


async def any_user(request: Request, bearer: Bearer) -> User:
    if bearer:
        return await token_user(request, bearer)
    return await browser_user(request)


TokenUser = Annotated[User, Depends(token_user)]
BrowserUser = Annotated[User, Depends(browser_user)]
Caller = Annotated[User, Depends(any_user)]


async def admin(user: Caller) -> User:
    if not user.is_admin:
        raise Forbidden(_("This is for admins only."))
    return user


async def admin_or_scraper(request: Request, bearer: Bearer) -> User:
    """Admits an admin, and also a token that an admin has made for the metrics."""
    scraper = None
    if bearer:
        scraper = await service_of(request, Accounts).holder(bearer.credentials, "metrics")
    return await admin(scraper or await any_user(request, bearer))


def sign_in_of(request: Request) -> str:
    return request.cookies.get(COOKIE, "")


def public_address_of(request: Request) -> str:
    """Returns the address at which people reach Glassdesk. Unless that is set, it is the one that this request used."""
    return (service_of(request, Settings).public_url or str(request.base_url)).rstrip("/")


def root_of(request: Request) -> str:
    """Returns the path that Glassdesk is served under, which is empty at the root."""
    return service_of(request, Settings).root_path


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def keep_sign_in(request: Request, response: Response, token: str) -> Response:
    """Sets the cookie that keeps a browser signed in."""
    response.set_cookie(
        COOKIE,
        token,
        max_age=int(SIGN_IN_LIFE.total_seconds()),
        path=root_of(request) or "/",
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response
