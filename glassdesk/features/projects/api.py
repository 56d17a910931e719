"""These routes read and change the caller's own projects, and pin and move their threads."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel

from glassdesk.features.projects.service import Projects
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api", tags=["projects"])


class NewProject(Body):
    name: str
    instructions: str = ""
    collections: list[str] = []  # noqa: RUF012


class ProjectChange(NewProject):
    name: str = ""


class Project(BaseModel, from_attributes=True):
    id: str
    name: str
    instructions: str
    collections: list[str]


class ThreadChange(Body):
    is_pinned: bool = False
    project_id: str | None = None


class ListedThread(BaseModel, from_attributes=True):
    id: str
    title: str
    is_pinned: bool
    project_id: str | None
    updated_at: datetime


@router.get("/projects")
async def list_projects(projects: Service[Projects], user: Caller) -> list[Project]:
    return [Project.model_validate(row) for row in await projects.list_for(user)]


@router.post("/projects")
async def add_project(body: NewProject, projects: Service[Projects], user: Caller) -> Project:
    return Project.model_validate(await projects.create(user, body.model_dump()))


@router.get("/projects/{project_id}")
async def read_project(project_id: str, projects: Service[Projects], user: Caller) -> Project:
    return Project.model_validate(await projects.get(user, project_id))


@router.patch("/projects/{project_id}")
async def change_project(project_id: str, body: ProjectChange, projects: Service[Projects], user: Caller) -> Project:
    """Changes the fields that are given."""
    return Project.model_validate(await projects.change(user, project_id, body.model_dump(exclude_unset=True)))


@router.delete("/projects/{project_id}", status_code=204)
async def delete_project(project_id: str, projects: Service[Projects], user: Caller) -> None:
    """Deletes a project, and keeps its threads."""
    await projects.delete(user, project_id)


@router.get("/threads")
async def list_threads(
    projects: Service[Projects],
    user: Caller,
    is_pinned: bool | None = None,
    project_id: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> list[ListedThread]:
    """Lists the caller's threads, the latest first."""
    filters = {"is_pinned": is_pinned, "project_id": project_id}
    equal = {name: value for name, value in filters.items() if value is not None}
    return [ListedThread.model_validate(row) for row in await projects.list_threads(user, limit, offset, **equal)]


@router.patch("/threads/{thread_id}")
async def change_thread(thread_id: str, body: ThreadChange, projects: Service[Projects], user: Caller) -> ListedThread:
    """Pins a thread or moves it, as far as the fields are given. A `project_id` of null takes it out of its project."""
    changed = await projects.change_thread(user, thread_id, **body.model_dump(exclude_unset=True))
    return ListedThread.model_validate(changed)
