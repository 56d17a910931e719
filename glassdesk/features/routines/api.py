"""These routes list and run workflows and routines, and save and change routines."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from glassdesk.core.context import Mode
from glassdesk.core.users import User
from glassdesk.features.routines import queries
from glassdesk.features.routines.display import ShownRecipe, shown
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.routines.queries import Routine
from glassdesk.features.routines.service import Routines
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.sessions import MAX_ATTACHED
from glassdesk.store.rules import Group
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api", tags=["automations"])


class WorkflowReply(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Any]


class RoutineReply(ShownRecipe):
    id: str
    name: str
    owner: str
    group: str | None


class Start(Body):
    inputs: ToolArguments = {}  # noqa: RUF012
    files: Annotated[list[str], Field(max_length=MAX_ATTACHED, description="Ids of uploads")] = []  # noqa: RUF012
    thread_id: str | None = None
    mode: Mode = "live"
    wait: bool = True


class NewRoutine(Body):
    name: str
    run_id: str
    group: Group | None = None
    defaults: ToolArguments = {}  # noqa: RUF012
    fixed: Annotated[set[int], Field(description="The numbers of wires to cut")] = set()  # noqa: RUF012


class RoutineChange(Body):
    name: str | None = None
    group: Group | None = None
    defaults: ToolArguments = {}  # noqa: RUF012
    accept_changed_tools: bool = False


@router.get("/workflows")
async def list_workflows(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[WorkflowReply]:
    found = [each for each in await runtime.service(Launcher).runnables(user) if each.kind == "workflow"][
        offset : offset + limit
    ]
    return [WorkflowReply(name=each.id, description=each.description, input_schema=each.form) for each in found]


@router.post("/workflows/{name}/run")
async def run_workflow(name: str, runtime: App, user: Caller, body: Start | None = None) -> RunReport:
    return await _run(runtime, user, "workflow", name, body or Start())


@router.get("/runs/{run_id}/routine")
async def draft_routine(run_id: str, runtime: App, user: Caller) -> ShownRecipe:
    """What saving this run as a routine would give."""
    return shown(await runtime.service(Routines).draft(user, run_id))


@router.get("/routines")
async def list_routines(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[RoutineReply]:
    """The caller's own, and then those shared with their groups."""
    return list(map(_reply, (await runtime.db.run(queries.listing, user))[offset : offset + limit]))


@router.post("/routines")
async def save_routine(body: NewRoutine, runtime: App, user: Caller) -> RoutineReply:
    return _reply(
        await runtime.service(Routines).save(user, body.name, body.run_id, body.group, body.defaults, body.fixed)
    )


@router.post("/routines/{name:path}/run")
async def run_routine(name: str, runtime: App, user: Caller, body: Start | None = None) -> RunReport:
    return await _run(runtime, user, "routine", name, body or Start())


@router.patch("/routines/{name:path}")
async def change_routine(name: str, body: RoutineChange, runtime: App, user: Caller) -> RoutineReply:
    routine = await runtime.db.run(queries.owned, user, name)
    routine = await runtime.service(Routines).with_todays_tools(user, routine) if body.accept_changed_tools else routine
    group = body.group if "group" in body.model_fields_set else routine.group
    return _reply(
        await runtime.service(Routines).put(
            user, replace(routine, name=body.name or routine.name, group=group), body.defaults
        )
    )


@router.delete("/routines/{name:path}", status_code=204)
async def delete_routine(name: str, runtime: App, user: Caller) -> None:
    await runtime.service(Routines).remove(user, name)


async def _run(runtime: Runtime, user: User, kind: Any, name: str, body: Start) -> RunReport:
    work = Work.model_construct(kind=kind, target=name, inputs=body.inputs)
    run = await runtime.service(Launcher).start(
        user, work, caller="api", thread_id=body.thread_id, mode=body.mode, files=body.files
    )
    if body.wait:
        await run.settled()
    return await runtime.sessions.report(user, run.id)


def _reply(routine: Routine) -> RoutineReply:
    names: dict[str, Any] = {"id": routine.id, "name": routine.name, "owner": routine.owner, "group": routine.group}
    return RoutineReply(**names, **dict(shown(routine.recipe)))
