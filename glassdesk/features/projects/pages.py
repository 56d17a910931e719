"""These pages list a user's projects and edit one. They also draw what public/projects.js adds to the chat page."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.features.projects import form_state
from glassdesk.features.projects.service import Projects
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, user_page
from glassdesk.web.shapes import Offset
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/projects", route_class=PageRoute)

Field = Annotated[str, Form()]
CHATS_ON_A_PAGE = 30
CHATS_IN_SIDEBAR = 8


@router.get("")
async def listing(page: UserPage, projects: Service[Projects], thread: str = "") -> Response:
    """Lists the projects. A new one takes in the given `thread`."""
    return page.show(
        "projects.html",
        projects=await projects.list_for(page.user),
        counts=await projects.count_threads(page.user),
        thread=await projects.get_thread(page.user, thread) if thread else None,
    )


@router.post("")
async def add(page: UserPage, projects: Service[Projects], name: Field = "", thread: Field = "") -> Response:
    project = await projects.create(page.user, {"name": name}, thread or None)
    return go_to(f"/projects/{project.id}")


@router.get("/in-chat")
async def in_chat(page: UserPage, projects: Service[Projects], thread: str = "", project: str = "") -> Response:
    """Draws the parts for an open `thread`, or for a new chat that is to begin in `project`."""
    open_thread = None
    if thread:
        with suppress(NotFound):  # it has just been deleted
            open_thread = await projects.get_thread(page.user, thread)
    project_id = open_thread.project_id if open_thread else project
    owned = await projects.list_for(page.user)
    current = next((each for each in owned if each.id == project_id), None)
    chats = await projects.list_threads(page.user, CHATS_IN_SIDEBAR, project_id=current.id) if current else []
    pinned = await projects.list_pinned(page.user)
    return page.show(
        "projects_in_chat.html", thread=open_thread, projects=owned, current=current, chats=chats, pinned=pinned
    )


@router.get("/{project_id}")
async def project(page: UserPage, projects: Service[Projects], project_id: str, offset: Offset = 0) -> Response:
    return await _show(page, projects, project_id, offset=offset)


@router.post("/{project_id}", dependencies=[unchanged(form_state.read_project, user_page)])
async def save(
    page: UserPage, projects: Service[Projects], project_id: str, name: Field = "", instructions: Field = ""
) -> Response:
    collections = [str(value) for field, value in await page.form_entries() if field == "collection"]
    fields = {"name": name, "instructions": instructions, "collections": collections}
    await projects.change(page.user, project_id, fields)
    return await _show(page, projects, project_id, _("Saved. It holds from the next message."))


@router.post("/{project_id}/delete", dependencies=[unchanged(form_state.read_project, user_page)])
async def delete(page: UserPage, projects: Service[Projects], project_id: str) -> Response:
    await projects.delete(page.user, project_id)
    return go_to("/projects")


@router.post("/{project_id}/take-out")
async def take_out(page: UserPage, projects: Service[Projects], project_id: str, thread: Field = "") -> Response:
    found = await projects.get_thread(page.user, thread)
    if found.project_id == project_id:  # or it was moved on after the page was loaded
        await projects.change_thread(page.user, thread, project_id=None)
    return await _show(page, projects, project_id, _("The chat is no longer in this project."))


async def _show(page: PageContext, projects: Projects, project_id: str, done: str = "", offset: int = 0) -> Response:
    found = await projects.get(page.user, project_id)
    chats = await projects.list_threads(page.user, CHATS_ON_A_PAGE + 1, offset, project_id=project_id)
    return page.show(
        "project.html",
        done=done,
        project=found,
        state=form_state.of_project(found),
        chats=chats[:CHATS_ON_A_PAGE],
        next_offset=offset + CHATS_ON_A_PAGE if len(chats) > CHATS_ON_A_PAGE else None,
        collections=await projects.list_searchable(page.user),
    )
