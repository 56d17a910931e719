"""Provides what every page shares: the sign-in, the protection of forms, and the display of errors."""

import hmac
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from markupsafe import Markup
from starlette.exceptions import HTTPException

from glassdesk.core.errors import Forbidden, GlassdeskError, Invalid, NotFound, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_faults
from glassdesk.core.users import User
from glassdesk.store.db.expectations import Stale, version_of
from glassdesk.web.dependencies import BrowserUser, admin, root_of, sign_in_of
from glassdesk.web.rendering import render_template
from glassdesk.web.statuses import status_of
from glassdesk.web.way_back import send_to_sign_in

Route = Callable[[Request], Coroutine[Any, Any, Response]]

# In this field a form sends back the version of what it was drawn from.
SEEN = "seen"


@dataclass(frozen=True)
class PageContext:
    """A page's route gets this for a request by a signed-in user."""

    request: Request
    user: User

    def show(self, template: str, error: GlassdeskError | None = None, done: str = "", **values: object) -> Response:
        return _render(
            self.request,
            template,
            error,
            done=done,
            user=self.user,
            csrf=_csrf_token_of(self.request),
            seen=_seen_field_for,
            path=self.request.url.path,
            navigation=self.request.app.state.navigation(),
            **values,
        )

    async def form_entries(self) -> Sequence[tuple[str, object]]:
        """Returns the name and value of each field that was sent. A name may occur several times."""
        return (await self.request.form()).multi_items()


async def user_page(request: Request, user: BrowserUser) -> PageContext:
    if request.method == "POST":
        given = str((await request.form()).get("csrf", ""))
        if not hmac.compare_digest(given.encode(), _csrf_token_of(request).encode()):
            raise Forbidden(_("This form is out of date: go back, reload the page and try again."))
    return PageContext(request, user)


UserPage = Annotated[PageContext, Depends(user_page)]


async def admin_page(page: UserPage) -> PageContext:
    await admin(page.user)
    return page


AdminPage = Annotated[PageContext, Depends(admin_page)]


class PageRoute(APIRoute):
    """This kind of route shows a failure as a page, where the API would send JSON."""

    def get_route_handler(self) -> Route:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except NotSignedIn:
                return send_to_sign_in(request)
            except RequestValidationError as error:
                return _show_error(request, _explain_invalid(error))
            except GlassdeskError as error:
                return _show_error(request, error)

        return handle_or_explain


async def show_not_found(request: Request, error: HTTPException) -> Response:
    """Answers an unknown address with a page for a browser, and with the usual JSON for a program."""
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    return _show_error(request, NotFound(_("There is no page at this address.")))


async def read_form(page: PageContext) -> dict[str, str]:
    """Returns the fields of the form that was sent, stripped, and without the empty ones."""
    fields = {}
    for name, value in (await page.request.form()).items():
        text = str(value).replace("\r\n", "\n").strip()
        if text:
            fields[name] = text
    return fields


def show_signed_out(request: Request, template: str, **values: object) -> Response:
    """Shows a page that needs no sign-in."""
    return _render(request, template, None, done="", user=None, **values)


def go_to(path: str) -> Response:
    return RedirectResponse(path, 303)


def _explain_invalid(error: RequestValidationError) -> Invalid:
    # A fault's place begins with the part of the request, such as "body", which means nothing to a person.
    faults = [fault | {"loc": fault["loc"][1:]} for fault in error.errors()]
    return Invalid(_("Nothing was done: %(problems)s.", problems=explain_faults(faults)))


def _show_error(request: Request, error: GlassdeskError) -> Response:
    return _render(request, "error.html", error, done="", user=None)


def _render(request: Request, template: str, error: GlassdeskError | None, **values: object) -> Response:
    html = render_template(template, error=error, root=root_of(request), **values)
    headers = {"Cache-Control": "no-store"}
    if isinstance(error, Stale):
        return HTMLResponse(html, 409, headers | {"Glassdesk-Stale": "true"})
    return HTMLResponse(html, status_of(error) if error else 200, headers)


def _seen_field_for(state: object) -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(SEEN, version_of(state))


def _csrf_token_of(request: Request) -> str:
    return hmac.new(sign_in_of(request).encode(), b"form with its version", "sha256").hexdigest()
