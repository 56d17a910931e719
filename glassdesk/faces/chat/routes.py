"""Routes that stand in front of Chainlit's own: to use our accounts, to check owners, or to shut a feature."""

import re
from functools import cache
from typing import Annotated, Any

from chainlit.auth import get_configuration
from chainlit.config import config
from chainlit.server import get_html_template
from chainlit.types import DeleteThreadRequest, ThreadDict, UpdateThreadRequest
from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import TRANSLATED, _, language
from glassdesk.core.questions import Action, Answer
from glassdesk.core.users import User
from glassdesk.faces.chat.history import thread_summary
from glassdesk.faces.chat.tab import Switch
from glassdesk.faces.chat.tabs import own_tab
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.features.uploads import api as uploads_api
from glassdesk.store import threads
from glassdesk.web.dependencies import COOKIE, address_of, browser_user, keep_sign_in, root_of, sign_in_of
from glassdesk.web.forms import values_from
from glassdesk.web.shapes import Body
from glassdesk.web.views.cards import Choice, decide_on

router = APIRouter(include_in_schema=False)

Visitor = Annotated[User, Depends(browser_user)]
Field = Annotated[str, Form()]
DONE = {"success": True}

# Features that we do not use. Several check no owner, and sharing works even when it is switched off.
_SHUT = (
    *("/auth/jwt", "/auth/header", "/auth/oauth/{rest:path}", "/feedback", "/copilot/{rest:path}"),
    *("/project/share/{rest:path}", "/project/thread/share", "/project/thread/{thread}/element/{rest:path}"),
    *("/project/element", "/project/action", "/project/file/{rest:path}"),
)


async def _shut() -> None:
    raise NotFound(_("There is no such route."))


for _path in _SHUT:
    router.add_api_route(_path, _shut, methods=["GET", "POST", "PUT", "DELETE"])


@router.get("/auth/config")
async def sign_in_form(runtime: CurrentRuntime) -> dict[str, Any]:
    providers = ["sso"] if runtime.settings.oidc_issuer else []  # its button leads to faces/pages/sso.py
    return {**get_configuration(), "passwordAuth": True, "oauthProviders": providers}


@router.post("/login")
async def sign_in(request: Request, runtime: CurrentRuntime, username: Field = "", password: Field = "") -> Response:
    token = await runtime.accounts.sign_in(username, password, address_of(request))
    return keep_sign_in(request, JSONResponse(DONE), token)


@router.post("/logout")
async def sign_out(request: Request, response: Response, runtime: CurrentRuntime) -> dict[str, bool]:
    await runtime.accounts.sign_out(sign_in_of(request))
    response.delete_cookie(COOKIE, path=root_of(request) or "/")
    return DONE


@router.get("/project/thread/{thread_id}", response_model=None)
async def read_thread(thread_id: str, runtime: CurrentRuntime, user: Visitor) -> ThreadDict:
    return thread_summary(await runtime.db.run(threads.owned, user.id, thread_id), user.name)


@router.put("/project/thread")
async def rename_thread(body: UpdateThreadRequest, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    await runtime.db.run(threads.rename, user.id, body.threadId, body.name)
    return DONE


@router.delete("/project/thread")
async def delete_thread(body: DeleteThreadRequest, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    await runtime.sessions.delete_thread(user, body.threadId)
    return DONE


@router.post("/project/file")
async def upload(request: Request, runtime: CurrentRuntime, user: Visitor) -> uploads_api.Upload:
    return await uploads_api.upload(request, runtime, user)


class FilledIn(Body):
    action: Action
    entries: list[tuple[str, str]]


@router.post("/project/answer/{question_id}")
async def answer(question_id: str, body: FilledIn, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    form = (await runtime.gate.question(user, question_id)).form
    values = values_from(form, body.entries) if body.action == "accept" else {}
    await runtime.gate.answer(user, question_id, Answer(action=body.action, values=values))
    return DONE


class Decided(Body):
    action: Choice
    entries: list[tuple[str, str]]


@router.post("/project/decide/{approval_id}")
async def decide(approval_id: str, body: Decided, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    await decide_on(runtime.gate, user, approval_id, body.action, body.entries)
    return DONE


class Turned(Body):
    is_on: bool


@router.get("/panel/{tab_id}/here")
async def find_tab(tab_id: str, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    own_tab(runtime, user, tab_id)
    return DONE


@router.post("/panel/{tab_id}/switch/{switch}")
async def turn(tab_id: str, switch: Switch, body: Turned, runtime: CurrentRuntime, user: Visitor) -> dict[str, bool]:
    await own_tab(runtime, user, tab_id).turn(switch, body.is_on)
    return DONE


@router.get("/project/translations")
async def translations() -> dict[str, Any]:
    """In our language for this browser, so that a page never mixes two."""
    words = config.load_translation(chosen if (chosen := language.get()) in TRANSLATED else "en-US")
    words["auth"]["provider"]["continue"] = _("Continue with single sign-on")
    login, chat = words["auth"]["login"], words["chat"]
    login["title"] = _("Sign in to Glassdesk")
    login["form"]["email"] = {"label": _("User name"), "required": _("Enter your name."), "placeholder": " "}
    # The form looks an error up by its HTTP reason phrase.
    login["errors"]["Unauthorized"] = _("The name or the password is wrong.")
    login["errors"]["Too Many Requests"] = _("Too many wrong passwords: wait five minutes and try again.")
    chat["watermark"] = _("The assistant can be wrong. Open a step to see what a tool really returned.")
    chat["messages"]["status"] = {"using": " ", "used": " "}  # "Used" would stand before a denied step too
    chat["commands"] = {"button": _("Commands"), "changeTool": _("Change the command"), "availableTools": _("Commands")}
    words["threadHistory"]["sidebar"]["empty"] = _("No chats found")
    return {"translation": words}


@router.get("/")
@router.get("/login")
@router.get("/thread/{thread_id}")
async def page(request: Request) -> HTMLResponse:
    return HTMLResponse(_page_without_other_hosts(root_of(request)))


@cache
def _page_without_other_hosts(root: str) -> str:
    return re.sub(r'<(link|meta)\b[^>]*"https://[^>]*>', "", get_html_template(root))
