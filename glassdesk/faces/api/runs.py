"""Starting, reading, following and stopping runs, and answering their questions."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.responses import PlainTextResponse
from sse_starlette import EventSourceResponse, ServerSentEvent

from glassdesk.core.context import Mode
from glassdesk.core.errors import Conflict, ModelError, NotSignedIn
from glassdesk.core.i18n import _
from glassdesk.core.questions import Action, Answer
from glassdesk.core.users import User
from glassdesk.features.evals.cases import as_case
from glassdesk.features.history.timeline import Entry, timeline_of
from glassdesk.features.uploads import queries as uploads_queries
from glassdesk.gate.request import Call
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MAX_ATTACHED, opening
from glassdesk.store import records
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT, READ_RESOURCE
from glassdesk.web.dependencies import App, Bearer, Caller, any_user, token_user
from glassdesk.web.shapes import Body, ToolArguments, download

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


class Reply(Body):
    action: Action
    values: ToolArguments = {}  # noqa: RUF012


@router.post("/agent/chat")
async def chat(body: Chat, runtime: App, user: Caller) -> RunReport:
    """Replies once the run ends or waits for a person, or at once with `wait: false`."""
    attached = [Call(resource.server, READ_RESOURCE, {"uri": resource.uri}) for resource in body.resources]
    attached += [
        opening((await runtime.db.run(uploads_queries.owned, user.id, id)).name)
        for id in body.files[: MAX_ATTACHED + 1]
    ]
    if body.prompt:
        attached.insert(0, Call(body.prompt.server, GET_PROMPT, body.prompt.model_dump(exclude={"server"})))
    options = body.model_dump(include={"thread_id", "assistant", "mode"})
    run = await runtime.sessions.start(user, body.message, caller="api", attached=attached, **options)
    if body.wait:
        await run.settled()
    return await runtime.sessions.report(user, run.id)


@router.post("/api/tour")
async def tour(runtime: App, user: Caller) -> RunReport:
    """The guided tour, which waits before each of its calls."""
    run = await runtime.sessions.start_tour(user)
    await run.settled()
    return await runtime.sessions.report(user, run.id)


@router.get("/api/generate", response_class=PlainTextResponse)
async def generate(prompt: str, runtime: App, user: Annotated[User, Depends(token_user)]) -> str:
    """The answer as plain text. It takes a token only, since any link could make a browser send a GET."""
    report = await chat(Chat(message=prompt), runtime, user)
    if report.status == "failed":
        raise ModelError(report.error)
    if report.status == "waiting":
        raise Conflict(_("Run %(id)s waits for a person: see /api/runs/%(id)s.", id=report.id))
    return report.answer


@router.get("/api/runs/{run_id}/case", response_class=Response)
async def save_as_case(run_id: str, runtime: App, user: Caller) -> Response:
    """The chat up to this run, as a YAML file for `glassdesk eval`."""
    case = as_case(await runtime.db.run(records.up_to, user.id, run_id))
    return Response(case, 200, download("case.yaml"), "application/yaml")


@router.get("/api/runs/{run_id}/timeline")
async def read_timeline(run_id: str, runtime: App, user: Caller) -> list[Entry]:
    """Its model calls and steps in their order, with what each was sent and gave back, masked."""
    return await timeline_of(await runtime.db.run(records.of_run, user.id, run_id), runtime.db)


@router.get("/api/runs/{run_id}")
async def read_run(run_id: str, runtime: App, user: Caller) -> RunReport:
    return await runtime.sessions.report(user, run_id)


@router.get("/api/runs/{run_id}/events", response_class=EventSourceResponse)
async def follow_run(
    run_id: str,
    request: Request,
    runtime: App,
    user: Caller,
    bearer: Bearer,
    last_event_id: Annotated[int, Header(ge=0)] = 0,
) -> EventSourceResponse:
    """Server-sent events, from the start or after `Last-Event-ID`. The stream closes after the last."""
    access_changed = runtime.accounts.changes.next()
    feed = await runtime.sessions.feed(user, run_id)

    async def events() -> AsyncIterator[ServerSentEvent]:
        nonlocal access_changed
        async for batch in feed.follow(last_event_id):
            if access_changed():
                access_changed = runtime.accounts.changes.next()
                try:
                    await any_user(runtime, request, bearer)
                except NotSignedIn:
                    return
            for event in batch:
                yield ServerSentEvent(event.model_dump_json(), event=event.type, id=str(event.seq))

    return EventSourceResponse(events(), sep="\n")


@router.post("/api/runs/{run_id}/cancel")
async def cancel_run(run_id: str, runtime: App, user: Caller) -> RunReport:
    await runtime.sessions.cancel(user, id=run_id)
    return await runtime.sessions.report(user, run_id)


@router.post("/api/questions/{question_id}")
async def answer(question_id: str, body: Reply, runtime: App, user: Caller) -> RunReport:
    """Answers the question that a waiting step holds. The run then goes on by itself."""
    step = await runtime.gate.answer(user, question_id, Answer(action=body.action, values=body.values))
    return await runtime.sessions.report(user, step.run_id)
