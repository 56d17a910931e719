"""Implements Chainlit's data layer over our store. It serves the sidebar, and keeps nothing that Chainlit saves."""

from typing import Any

from chainlit.data.base import BaseDataLayer
from chainlit.types import PageInfo, PaginatedResponse, Pagination, ThreadDict, ThreadFilter
from chainlit.user import PersistedUser

from glassdesk.core.users import User
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import threads
from glassdesk.store.tables.runs import ThreadRow

MAX_PAGE = 100


def as_chainlit_user(user: User) -> PersistedUser:
    return PersistedUser(id=user.id, identifier=user.name, createdAt="")


def as_chainlit_thread(thread: ThreadRow, owner: str | None = None) -> ThreadDict:
    return ThreadDict(
        id=thread.id,
        name=thread.title,
        createdAt=thread.updated_at.isoformat(),  # the sidebar sorts and groups by this
        userId=thread.user_id,
        userIdentifier=owner,
        tags=None,
        metadata={},
        steps=[],
        elements=[],
    )


async def _do_nothing(*args: object, **kwargs: object) -> Any:
    return None


class SidebarDataLayer(BaseDataLayer):
    """This data layer only lists threads.

    Its other methods are not told who is asking, so `compat/routes.py` reads, renames and deletes threads itself.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db

    async def list_threads(self, pagination: Pagination, filters: ThreadFilter) -> PaginatedResponse[ThreadDict]:
        cursor = pagination.cursor or ""
        size = min(max(pagination.first, 1), MAX_PAGE)
        offset = int(cursor) if cursor.isdecimal() and len(cursor) < 10 else 0
        found = await self._db.run(threads.list_threads, filters.userId or "", filters.search or "", size + 1, offset)
        page = PageInfo(hasNextPage=len(found) > size, startCursor=str(offset), endCursor=str(offset + size))
        return PaginatedResponse(pageInfo=page, data=[as_chainlit_thread(thread) for thread in found[:size]])

    get_user = create_user = get_thread = get_thread_author = update_thread = delete_thread = _do_nothing
    create_step = update_step = delete_step = get_favorite_steps = _do_nothing
    create_element = get_element = delete_element = _do_nothing
    upsert_feedback = delete_feedback = build_debug_url = close = _do_nothing
