"""This route starts a chat's next turn."""

from fastapi import APIRouter

from glassdesk.core.context import Mode
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.features.uploads.service import call_to_open
from glassdesk.gate.request import Call
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MAX_ATTACHED
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT, READ_RESOURCE
from glassdesk.web.dependencies import App, Caller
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
    assistant: str | None = None
    mode: Mode = "live"
    wait: bool = True


@router.post("/agent/chat")
async def chat(body: Chat, runtime: App, user: Caller) -> RunReport:
    """Replies once the run ends or waits for a person, or at once with `wait: false`."""
    attached = [Call(resource.server, READ_RESOURCE, {"uri": resource.uri}) for resource in body.resources]
    attached += [
        call_to_open((await runtime.db.run(uploads_queries.owned, user.id, id)).name)
        for id in body.files[: MAX_ATTACHED + 1]
    ]
    if body.prompt:
        attached.insert(0, Call(body.prompt.server, GET_PROMPT, body.prompt.model_dump(exclude={"server"})))
    options = body.model_dump(include={"thread_id", "assistant", "mode"})
    run = await runtime.sessions.start(user, body.message, caller="api", attached=attached, **options)
    if body.wait:
        await run.settled()
    return await runtime.sessions.report(user, run.id)
