"""These routes stand in front of Chainlit's own: to use our accounts, to check owners, or to shut a feature."""

from typing import Annotated, Any

from chainlit.auth import get_configuration
from chainlit.types import DeleteThreadRequest, ThreadDict, UpdateThreadRequest
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.faces.chat.compat.data_layer import as_chainlit_thread
from glassdesk.faces.chat.routes import DONE
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.features.uploads import api as uploads_api
from glassdesk.features.uploads.service import Uploads
from glassdesk.store import threads
from glassdesk.web.dependencies import COOKIE, BrowserUser, address_of, keep_sign_in, root_of, sign_in_of

router = APIRouter(include_in_schema=False)

Field = Annotated[str, Form()]

# We do not use these features. Several check no owner, and sharing works even when it is switched off.
_SHUT = (
    "/auth/jwt",
    "/auth/header",
    "/auth/oauth/{rest:path}",
    "/feedback",
    "/copilot/{rest:path}",
    "/project/share/{rest:path}",
    "/project/thread/share",
    "/project/thread/{thread}/element/{rest:path}",
    "/project/element",
    "/project/action",
    "/project/file/{rest:path}",
)


async def _shut() -> None:
    raise NotFound(_("There is no such route."))


for _path in _SHUT:
    router.add_api_route(_path, _shut, methods=["GET", "POST", "PUT", "DELETE"])


@router.get("/auth/config")
async def sign_in_form(runtime: CurrentRuntime) -> dict[str, Any]:
    providers = ["sso"] if runtime.settings.oidc_issuer else []  # its button leads to features/users/pages/sso.py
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
async def read_thread(thread_id: str, runtime: CurrentRuntime, user: BrowserUser) -> ThreadDict:
    return as_chainlit_thread(await runtime.db.run(threads.get_owned, user.id, thread_id), user.name)


@router.put("/project/thread")
async def rename_thread(body: UpdateThreadRequest, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await runtime.db.run(threads.rename, user.id, body.threadId, body.name)
    return DONE


@router.delete("/project/thread")
async def delete_thread(body: DeleteThreadRequest, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await runtime.sessions.delete_thread(user, body.threadId)
    return DONE


@router.post("/project/file")
async def upload(request: Request, runtime: CurrentRuntime, user: BrowserUser) -> uploads_api.Upload:
    return await uploads_api.upload(request, runtime.service(Uploads), user)
