"""The page on which users list, search, add, edit and delete their memories."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from sqlmodel import Session

from glassdesk.core.i18n import _
from glassdesk.features.memories.queries import owned
from glassdesk.features.memories.service import MAX_LENGTH, Memories
from glassdesk.web.page import PageContext, PageRoute, UserPage, user_page
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/memories", route_class=PageRoute)

Field = Annotated[str, Form()]
MATCHES = 10


def _stored_text(session: Session, sent: Sent) -> str:
    return owned(session, sent.user.id, sent["memory_id"]).text


@router.get("")
async def memories(visit: UserPage, q: str = "") -> Response:
    return await _show(visit, q)


@router.post("")
async def add(visit: UserPage, text: Field = "") -> Response:
    await visit.runtime.service(Memories).add(visit.user, text)
    return await _show(visit, "", _("Saved."))


@router.post("/{memory_id}", dependencies=[unchanged(_stored_text, user_page)])
async def edit(visit: UserPage, memory_id: str, text: Field = "", q: Field = "") -> Response:
    await visit.runtime.service(Memories).edit(visit.user, memory_id, text)
    return await _show(visit, q, _("Saved."))


@router.post("/{memory_id}/delete", dependencies=[unchanged(_stored_text, user_page)])
async def delete(visit: UserPage, memory_id: str, q: Field = "") -> Response:
    await visit.runtime.service(Memories).remove(visit.user, memory_id)
    return await _show(visit, q, _("Deleted."))


async def _show(visit: PageContext, query: str, done: str = "") -> Response:
    memories, query = visit.runtime.service(Memories), query.strip()
    rows = (await memories.search(visit.user, query))[:MATCHES] if query else await memories.all(visit.user)
    caveat = memories.embeddings.caveat if query else ""
    return visit.show("memories.html", None, done, memories=rows, query=query, caveat=caveat, longest=MAX_LENGTH)
