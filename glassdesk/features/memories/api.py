"""The caller's own memories."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, TypeAdapter

from glassdesk.features.memories.service import Memories
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import Body, Limit, Offset, download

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
    runtime: App, user: Caller, q: str = "", limit: Limit = 1000, offset: Offset = 0
) -> list[Memory]:
    """Newest first. With `q`, best match first."""
    rows = await (runtime.service(Memories).search(user, q) if q.strip() else runtime.service(Memories).all(user))
    return [Memory.model_validate(row) for row in rows[offset : offset + limit]]


@router.post("")
async def add_memory(body: MemoryText, runtime: App, user: Caller) -> WithReplaced:
    """It replaces no other memory, so `replaced` is empty."""
    row, replaced = await runtime.service(Memories).add(user, body.text)
    return WithReplaced(id=row.id, text=row.text, updated_at=row.updated_at, replaced=replaced)


@router.get("/export", response_class=Response)
async def export_memories(runtime: App, user: Caller) -> Response:
    """All of them, as a JSON file."""
    memories = [WithReplaced.model_validate(row) for row in await runtime.service(Memories).all(user)]
    content = TypeAdapter(list[WithReplaced]).dump_json(memories, indent=2)
    return Response(content, 200, download("memories.json"), "application/json")


@router.patch("/{memory_id}")
async def edit_memory(memory_id: str, body: MemoryText, runtime: App, user: Caller) -> Memory:
    return Memory.model_validate(await runtime.service(Memories).edit(user, memory_id, body.text))


@router.delete("/{memory_id}", status_code=204)
async def delete_memory(memory_id: str, runtime: App, user: Caller) -> None:
    await runtime.service(Memories).remove(user, memory_id)
