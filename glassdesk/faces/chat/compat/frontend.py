"""Serves Chainlit's page, its scripts and its words, changed where they do not fit Glassdesk."""

import re
from functools import cache
from pathlib import Path

from chainlit.config import config, public_dir
from chainlit.server import build_dir, get_html_template
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from glassdesk.core.i18n import TRANSLATED, _, language
from glassdesk.core.users import User
from glassdesk.faces.chat.compat import bundle
from glassdesk.features.sharing.service import Sharing
from glassdesk.runtime.accounts import Accounts
from glassdesk.web import way_back
from glassdesk.web.dependencies import root_of, service_of, sign_in_of
from glassdesk.web.page import go_to
from glassdesk.web.static import (
    FOR_EVER,
    WHILE_UNCHANGED,
    StaticFolder,
    lasting_path_of,
    reply_unless_kept,
    version_of_folder,
)

router = APIRouter(include_in_schema=False)


def add_static_routes(app: FastAPI) -> None:
    """Serves Chainlit's scripts and ours compressed, in place of Chainlit's own routes for them."""
    assets = StaticFolder(Path(build_dir, "assets"), FOR_EVER, bundle.quicken)
    public = StaticFolder(Path(public_dir), WHILE_UNCHANGED)
    lasting = StaticFolder(Path(public_dir), FOR_EVER)

    async def serve_version(version: str, name: str, request: Request) -> Response:
        """Lets browsers keep a file only if it is of the version asked for. An open page may outlive an upgrade."""
        folder = lasting if version == version_of_folder(Path(public_dir)) else public
        return await folder.serve(name, request)

    app.add_api_route("/assets/{name:path}", assets.serve, include_in_schema=False)
    app.add_api_route("/public/{name:path}", public.serve, include_in_schema=False)
    app.add_api_route("/public-{version}/{name:path}", serve_version, include_in_schema=False)


@router.get("/project/translations")
async def translations(request: Request) -> Response:
    """Returns the page's words in our language for this browser, so that a page never mixes two."""
    chosen = language.get()
    words = config.load_translation(chosen if chosen in TRANSLATED else "en-US")
    words["auth"]["provider"]["continue"] = _("Continue with single sign-on")
    login = words["auth"]["login"]
    login["title"] = _("Sign in to Glassdesk")
    login["form"]["email"] = {"label": _("User name"), "required": _("Enter your name."), "placeholder": " "}
    # The form looks an error up by its HTTP reason phrase.
    login["errors"]["Unauthorized"] = _("The name or the password is wrong.")
    login["errors"]["Too Many Requests"] = _("Too many wrong passwords: wait five minutes and try again.")
    chat = words["chat"]
    chat["watermark"] = _("The assistant can be wrong. Open a step to see what a tool really returned.")
    chat["messages"]["status"] = {"using": " ", "used": " "}  # "Used" would stand before a denied step too
    chat["commands"] = {"button": _("Commands"), "changeTool": _("Change the command"), "availableTools": _("Commands")}
    # Only a change of the assistant opens this dialog, where Chainlit would say that the history is cleared.
    words["navigation"]["newChat"]["dialog"] |= {
        "title": _("Start a new chat with this assistant?"),
        "description": _("This chat stays in your list of chats."),
    }
    words["threadHistory"]["sidebar"]["empty"] = _("No chats found")
    return reply_unless_kept(request, JSONResponse({"translation": words}))


@router.get("/")
async def front_page(request: Request) -> Response:
    if way_back.COOKIE in request.cookies and await _find_user(request):
        return way_back.take_way_back(request)
    return await page(request)


@router.get("/login")
async def page(request: Request) -> Response:
    return HTMLResponse(_render_page(root_of(request)))


@router.get("/thread/{thread_id}")
async def thread_page(request: Request, thread_id: str) -> Response:
    user = await _find_user(request)
    if user is None:
        return way_back.send_to_sign_in(request)
    if await service_of(request, Sharing).is_reader(user, thread_id):  # The owner has sent them the chat's own address.
        return go_to(f"/shared/{thread_id}")
    return await page(request)


async def _find_user(request: Request) -> User | None:
    return await service_of(request, Accounts).holder(sign_in_of(request), "browser")


@cache
def _render_page(root: str) -> str:
    """Returns Chainlit's page without the tags that name other hosts."""
    page = re.sub(r'<(link|meta)\b[^>]*"https://[^>]*>', "", get_html_template(root))
    return page.replace("/public/", f"{lasting_path_of(Path(public_dir))}/")
