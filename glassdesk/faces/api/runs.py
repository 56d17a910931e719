"""These routes read, follow and stop runs, and answer their questions."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Request
from sse_starlette import EventSourceResponse, ServerSentEvent

from glassdesk.core.errors import NotSignedIn
from glassdesk.core.questions import Action, Answer
from glassdesk.gate.gate import Gate
from glassdesk.runtime.accounts import Accounts
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Bearer, Caller, Service, any_user
from glassdesk.web.shapes import Body, ToolArguments

router = APIRouter(tags=["runs"])


class Reply(Body):
    action: Action
    values: ToolArguments = {}  # noqa: RUF012


class Regeneration(Body):
    wait: bool = True


@router.get("/api/runs/{run_id}")
async def read_run(run_id: str, sessions: Service[Sessions], user: Caller) -> RunReport:
    return await sessions.report(user, run_id)


@router.get("/api/runs/{run_id}/events", response_class=EventSourceResponse)
async def follow_run(
    run_id: str,
    request: Request,
    sessions: Service[Sessions],
    accounts: Service[Accounts],
    user: Caller,
    bearer: Bearer,
    last_event_id: Annotated[int, Header(ge=0)] = 0,
) -> EventSourceResponse:
    """Streams a run as server-sent events, from its start or after `Last-Event-ID`, and closes after the last."""
    access_changed = accounts.changes.next()
    feed = await sessions.feed(user, run_id)

    async def stream_events() -> AsyncIterator[ServerSentEvent]:
        nonlocal access_changed
        async for batch in feed.follow(last_event_id):
            if access_changed():  # the caller may have been signed out meanwhile
                access_changed = accounts.changes.next()
                try:
                    await any_user(request, bearer)
                except NotSignedIn:
                    return
            for event in batch:
                yield ServerSentEvent(event.model_dump_json(), event=event.type, id=str(event.seq))

    return EventSourceResponse(stream_events(), sep="\n")


@router.post("/api/runs/{run_id}/cancel")
async def cancel_run(run_id: str, sessions: Service[Sessions], user: Caller) -> RunReport:
    await sessions.cancel(user, id=run_id)
    return await sessions.report(user, run_id)


@router.post("/api/runs/{run_id}/regenerate")
async def regenerate(
    run_id: str, sessions: Service[Sessions], user: Caller, body: Regeneration | None = None
) -> RunReport:
    """Answers a thread's last message again, in a new run that may only read. It replies as `/agent/chat` does."""
    run = await sessions.regenerate(user, run_id, caller="api")
    if body is None or body.wait:
        await run.settled()
    return await sessions.report(user, run.id)


@router.post("/api/questions/{question_id}")
async def answer(
    question_id: str, body: Reply, gate: Service[Gate], sessions: Service[Sessions], user: Caller
) -> RunReport:
    """Answers the question that a waiting step holds. The run then goes on by itself."""
    step = await gate.answer(user, question_id, Answer(action=body.action, values=body.values))
    return await sessions.report(user, step.run_id)
