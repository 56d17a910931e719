"""Where a person comes back from signing in to a server."""

from fastapi import APIRouter, Request, Response

from glassdesk.core.errors import Forbidden, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.questions import Answer
from glassdesk.web.dependencies import App, sign_in_of
from glassdesk.web.page import PageContext, PageRoute

router = APIRouter(route_class=PageRoute)


@router.get("/oauth/callback")
async def callback(request: Request, runtime: App, state: str = "", code: str = "", error: str = "") -> Response:
    if not (user := await runtime.accounts.holder(sign_in_of(request), "browser")):
        message = _(
            "You are not signed in to Glassdesk at this address. Sign in and use the link in the chat again. "
            "If you use Glassdesk at another address, an admin must set that as GLASSDESK_PUBLIC_URL."
        )
        raise Forbidden(message)
    if (await runtime.gate.question(user, state)).kind != "sign_in":
        raise Invalid(_("This is not a sign-in that you began."))
    await runtime.gate.answer(user, state, Answer(action="accept" if code else "decline", values={"code": code}))
    if not code:
        raise Invalid(_("The sign-in was not completed (%(cause)s): ask again in the chat.", cause=error[:100]))
    return PageContext(request, runtime, user).show("signed_in.html")
