"""These routes list and run workflows and routines, and save and change routines."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from glassdesk.core.context import Mode
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.plan import Routine
from glassdesk.features.routines.review.changes import Review, TextEdit
from glassdesk.features.routines.review.display import ShownRecipe, describe_plan
from glassdesk.features.routines.service import Routines
from glassdesk.features.routines.work import Work
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MAX_ATTACHED, Sessions
from glassdesk.store.rules import Group
from glassdesk.web.dependencies import Caller, Service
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

    @classmethod
    async def of(cls, routine: Routine) -> "RoutineReply":
        shown = await asyncio.to_thread(describe_plan, routine.plan)
        return cls(id=routine.id, name=routine.name, owner=routine.owner, group=routine.group, **dict(shown))


class Start(Body):
    inputs: ToolArguments = {}  # noqa: RUF012
    files: Annotated[list[str], Field(max_length=MAX_ATTACHED, description="Ids of uploads")] = []  # noqa: RUF012
    thread_id: str | None = None
    mode: Mode = "live"
    wait: bool = True


class RoutineEdit(Body):
    step: Annotated[int, Field(ge=1, description="From 1")]
    at: Annotated[list[str | int], Field(min_length=1, description='The place in its arguments, such as ["body"]')]
    template: Annotated[str | None, Field(description="With null, the model writes the text afresh at each run")]


class RoutineReview(Body):
    defaults: ToolArguments = {}  # noqa: RUF012
    fixed: Annotated[set[int], Field(description="The numbers of wires to cut")] = set()  # noqa: RUF012
    rules: Annotated[dict[int, int], Field(description="For a wire's number, the index of one of its rules")] = {}  # noqa: RUF012
    edits: Annotated[list[RoutineEdit], Field(max_length=100)] = []  # noqa: RUF012

    def as_review(self, is_complete: bool = False) -> Review:
        edits = [TextEdit(edit.step - 1, edit.at, edit.template) for edit in self.edits]
        return Review(self.fixed, self.rules, edits, self.defaults, is_complete)


class NewRoutine(RoutineReview):
    name: str
    run_id: str
    group: Group | None = None


class RoutineChange(RoutineReview):
    name: str | None = None
    group: Group | None = None
    accept_changed_tools: bool = False
    reviewed: Annotated[bool, Field(description="Ends a wait for review. Wires that are not cut stay")] = False


@router.get("/workflows")
async def list_workflows(
    launcher: Service[Launcher], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[WorkflowReply]:
    workflows = [each for each in await launcher.list_runnables(user) if each.kind == "workflow"]
    return [
        WorkflowReply(name=workflow.id, description=workflow.description, input_schema=workflow.schema)
        for workflow in workflows[offset : offset + limit]
    ]


@router.post("/workflows/{name}/run")
async def run_workflow(
    name: str, launcher: Service[Launcher], sessions: Service[Sessions], user: Caller, body: Start | None = None
) -> RunReport:
    return await _run(launcher, sessions, user, "workflow", name, body or Start())


@router.get("/runs/{run_id}/routine")
async def draft_routine(run_id: str, routines: Service[Routines], user: Caller) -> ShownRecipe:
    """Shows what saving this run as a routine would give."""
    return await asyncio.to_thread(describe_plan, await routines.draft(user, run_id))


@router.get("/routines")
async def list_routines(
    routines: Service[Routines], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[RoutineReply]:
    """Lists the caller's own routines, and then those that are shared with their groups."""
    visible = await routines.list_visible(user)
    return [await RoutineReply.of(routine) for routine in visible[offset : offset + limit]]


@router.post("/routines")
async def save_routine(body: NewRoutine, routines: Service[Routines], user: Caller) -> RoutineReply:
    draft = await routines.draft(user, body.run_id)
    return await RoutineReply.of(await routines.add(user, body.name, body.group, draft, body.as_review()))


@router.post("/routines/{name:path}/run")
async def run_routine(
    name: str, launcher: Service[Launcher], sessions: Service[Sessions], user: Caller, body: Start | None = None
) -> RunReport:
    return await _run(launcher, sessions, user, "routine", name, body or Start())


@router.patch("/routines/{name:path}")
async def change_routine(name: str, body: RoutineChange, routines: Service[Routines], user: Caller) -> RoutineReply:
    routine = await routines.get_owned(user, name)
    if body.accept_changed_tools:
        routine = await routines.with_current_tools(user, routine)
    if body.name:
        routine = replace(routine, name=body.name)
    if "group" in body.model_fields_set:
        routine = replace(routine, group=body.group)
    return await RoutineReply.of(await routines.put(user, routine, body.as_review(body.reviewed)))


@router.delete("/routines/{name:path}", status_code=204)
async def delete_routine(name: str, routines: Service[Routines], user: Caller) -> None:
    await routines.remove(user, name)


async def _run(
    launcher: Launcher, sessions: Sessions, user: User, kind: Literal["workflow", "routine"], name: str, body: Start
) -> RunReport:
    # The name is not validated here, so that an empty or overlong one is simply not found.
    work = Work.model_construct(kind=kind, target=name, inputs=body.inputs)
    run = await launcher.start(user, work, caller="api", thread_id=body.thread_id, mode=body.mode, files=body.files)
    if body.wait:
        await run.settled()
    return await sessions.report(user, run.id)
