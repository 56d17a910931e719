"""These routes read and change the caller's own memories."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, TypeAdapter

from glassdesk.core.users import Author
from glassdesk.features.memories.service import Memories
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Body, Limit, Offset, download_headers_for

router = APIRouter(prefix="/api/memories", tags=["memories"])


class MemoryText(Body):
    text: str


class Memory(BaseModel, from_attributes=True):
    id: str
    text: str
    updated_at: datetime


class WithReplaced(Memory):
    replaced: list[str]


@router.get("")
async def list_memories(
    memories: Service[Memories], user: Caller, q: str = "", limit: Limit = 1000, offset: Offset = 0
) -> list[Memory]:
    """Lists the caller's memories, newest first. With `q`, the best match comes first."""
    if q.strip():
        rows = await memories.search(Author(user.id), q)
    else:
        rows = await memories.all(user)
    return [Memory.model_validate(row) for row in rows[offset : offset + limit]]


@router.post("")
async def add_memory(body: MemoryText, memories: Service[Memories], user: Caller) -> WithReplaced:
    """Adds a memory. It replaces no other, so `replaced` is empty."""
    row, replaced = await memories.add(user, body.text)
    return WithReplaced(id=row.id, text=row.text, updated_at=row.updated_at, replaced=replaced)


@router.get("/export", response_class=Response)
async def export_memories(memories: Service[Memories], user: Caller) -> Response:
    """Returns all of the caller's memories as a JSON file."""
    exported = [WithReplaced.model_validate(row) for row in await memories.all(user)]
    content = TypeAdapter(list[WithReplaced]).dump_json(exported, indent=2)
    return Response(content, 200, download_headers_for("memories.json"), "application/json")


@router.patch("/{memory_id}")
async def edit_memory(memory_id: str, body: MemoryText, memories: Service[Memories], user: Caller) -> Memory:
    return Memory.model_validate(await memories.edit(user, memory_id, body.text))


@router.delete("/{memory_id}", status_code=204)
async def delete_memory(memory_id: str, memories: Service[Memories], user: Caller) -> None:
    await memories.remove(user, memory_id)
