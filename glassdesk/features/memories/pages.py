"""On this page users list, search, add, edit and delete their memories."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.i18n import _
from glassdesk.core.users import Author
from glassdesk.features.memories import form_state
from glassdesk.features.memories.service import MAX_LENGTH, Memories
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage, user_page
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/memories", route_class=PageRoute)

Field = Annotated[str, Form()]
MAX_MATCHES = 10


@router.get("")
async def memories(page: UserPage, service: Service[Memories], q: str = "") -> Response:
    return await _show(page, service, q)


@router.post("")
async def add(page: UserPage, service: Service[Memories], text: Field = "") -> Response:
    await service.add(page.user, text)
    return await _show(page, service, "", _("Saved."))


@router.post("/{memory_id}", dependencies=[unchanged(form_state.read_text, user_page)])
async def edit(page: UserPage, service: Service[Memories], memory_id: str, text: Field = "", q: Field = "") -> Response:
    await service.edit(page.user, memory_id, text)
    return await _show(page, service, q, _("Saved."))


@router.post("/{memory_id}/delete", dependencies=[unchanged(form_state.read_text, user_page)])
async def delete(page: UserPage, service: Service[Memories], memory_id: str, q: Field = "") -> Response:
    await service.remove(page.user, memory_id)
    return await _show(page, service, q, _("Deleted."))


async def _show(page: PageContext, service: Memories, query: str, done: str = "") -> Response:
    query = query.strip()
    if query:
        rows = (await service.search(Author(page.user.id), query))[:MAX_MATCHES]
        caveat = await service.caveat_for(Author(page.user.id))
    else:
        rows = await service.all(page.user)
        caveat = ""
    return page.show("memories.html", None, done, memories=rows, query=query, caveat=caveat, longest=MAX_LENGTH)
