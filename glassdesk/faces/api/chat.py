"""This route starts a chat's next turn."""

from fastapi import APIRouter

from glassdesk.core.context import Mode
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import Author, User
from glassdesk.features.uploads.service import Uploads, call_to_open
from glassdesk.gate.request import Call
from glassdesk.inference.models import Models
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MAX_ATTACHED, Sessions
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT, READ_RESOURCE
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Body

router = APIRouter(tags=["runs"])


class Attachment(Body):
    server: str
    uri: str


class PromptChoice(Body):
    server: str
    name: str
    arguments: dict[str, str] = {}  # noqa: RUF012


class Chat(Body):
    message: str
    files: list[str] = []  # noqa: RUF012
    resources: list[Attachment] = []  # noqa: RUF012
    prompt: PromptChoice | None = None
    thread_id: str | None = None
    project_id: str | None = None
    assistant: str | None = None
    model: str | None = None
    mode: Mode = "live"
    wait: bool = True


@router.post("/agent/chat")
async def chat(
    body: Chat, sessions: Service[Sessions], uploads: Service[Uploads], models: Service[Models], user: Caller
) -> RunReport:
    """Replies once the run ends or waits for a person, or at once with `wait: false`."""
    if body.thread_id and body.project_id is not None:
        raise Invalid(_("project_id is for a new thread. Move one that exists with PATCH /api/threads/{id}."))
    if body.model is not None:
        menu = await models.menu_for(Author(user.id, body.thread_id))
        menu.pick(body.model)  # so that a refused name leaves the thread as it was
    run = await sessions.start(
        user,
        body.message,
        caller="api",
        attached=await _calls_to_attach(body, uploads, user),
        thread_id=body.thread_id,
        project_id=body.project_id,
        assistant=body.assistant,
        mode=body.mode,
        model=body.model,
    )
    if body.wait:
        await run.settled()
    return await sessions.report(user, run.id)


async def _calls_to_attach(body: Chat, uploads: Uploads, user: User) -> list[Call]:
    """Returns the calls that fill in the message's prompt, read its resources and open its files."""
    calls = []
    if body.prompt:
        calls.append(Call(body.prompt.server, GET_PROMPT, body.prompt.model_dump(exclude={"server"})))
    for resource in body.resources:
        calls.append(Call(resource.server, READ_RESOURCE, {"uri": resource.uri}))
    for file_id in body.files[: MAX_ATTACHED + 1]:  # one too many is enough for the message to be refused
        calls.append(call_to_open(await uploads.name_of(user, file_id)))
    return calls
