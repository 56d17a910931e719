"""These routes share a thread, list those that are shared with the caller, and copy one."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from glassdesk.features.sharing.service import Sharing, make_audience
from glassdesk.features.sharing.shared_chat import MAX_READERS
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api", tags=["sharing"])

_Name = Annotated[str, StringConstraints(max_length=100)]


class Readers(Body):
    users: list[_Name] = Field([], max_length=MAX_READERS)
    groups: list[_Name] = Field([], max_length=MAX_READERS)


class SharedThread(BaseModel, from_attributes=True):
    thread_id: str
    title: str
    owner: str
    shared_at: datetime


class ThreadCopy(BaseModel):
    thread_id: str


@router.get("/shared")
async def list_shared(
    sharing: Service[Sharing], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[SharedThread]:
    """Lists the threads that others have shared with the caller, the latest first."""
    return [SharedThread.model_validate(chat) for chat in await sharing.list_shared_with(user, limit, offset)]


@router.get("/threads/{thread_id}/shares")
async def list_readers(thread_id: str, sharing: Service[Sharing], user: Caller) -> Readers:
    readers = await sharing.list_readers(user, thread_id)
    users = [reader.name for reader in readers if not reader.is_group]
    groups = [reader.name for reader in readers if reader.is_group]
    return Readers(users=users, groups=groups)


@router.put("/threads/{thread_id}/shares")
async def set_readers(thread_id: str, body: Readers, sharing: Service[Sharing], user: Caller) -> Readers:
    """Lets these users and groups, and no others, read the thread. The same list again brings all up to date."""
    await sharing.set_readers(user, thread_id, make_audience(body.users, body.groups))
    return await list_readers(thread_id, sharing, user)


@router.post("/threads/{thread_id}/copy")
async def copy_thread(thread_id: str, sharing: Service[Sharing], user: Caller) -> ThreadCopy:
    """Makes the caller's own copy of a thread that they can read, to go on in."""
    return ThreadCopy(thread_id=await sharing.copy(user, thread_id))
