"""Who is asking: the dependencies that every HTTP route uses."""

from typing import TYPE_CHECKING, Annotated, TypeAlias, TypeVar

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from glassdesk.core.actors import Actor, actor
from glassdesk.core.errors import Forbidden, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.runtime.accounts import SIGN_IN_LIFE, Accounts
from glassdesk.runtime.runtime import Runtime

COOKIE = "glassdesk_sign_in"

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


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


App = Annotated[Runtime, Depends(_runtime)]


async def token_user(request: Request, bearer: Bearer) -> User:
    if bearer and (user := await service_of(request, Accounts).holder(bearer.credentials, "api", "agent", "setting")):
        actor.set(Actor.of(user, "api"))
        return user
    raise NotSignedIn(_("Send a valid API token, as Authorization: Bearer TOKEN."))


async def browser_user(request: Request) -> User:
    if user := await service_of(request, Accounts).holder(sign_in_of(request), "browser"):
        actor.set(Actor.of(user, "page"))
        return user
    raise NotSignedIn(_("Sign in, or send an API token as Authorization: Bearer TOKEN."))


async def any_user(request: Request, bearer: Bearer) -> User:
    return await (token_user(request, bearer) if bearer else browser_user(request))


Caller = Annotated[User, Depends(any_user)]


async def admin(user: Caller) -> User:
    if not user.is_admin:
        raise Forbidden(_("This is for admins only."))
    return user


async def admin_or_scraper(request: Request, bearer: Bearer) -> User:
    scraper = await service_of(request, Accounts).holder(bearer.credentials, "metrics") if bearer else None
    return await admin(scraper or await any_user(request, bearer))


def sign_in_of(request: Request) -> str:
    return request.cookies.get(COOKIE, "")


def root_of(request: Request) -> str:
    runtime: Runtime = request.app.state.runtime
    return runtime.settings.root_path


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def keep_sign_in(request: Request, response: Response, token: str) -> Response:
    life, secure = int(SIGN_IN_LIFE.total_seconds()), request.url.scheme == "https"
    response.set_cookie(
        COOKIE, token, max_age=life, path=root_of(request) or "/", httponly=True, samesite="lax", secure=secure
    )
    return response
