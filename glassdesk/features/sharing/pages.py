"""These pages share a chat, list the shared chats, and show one to its readers."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from glassdesk.core.steps import Step
from glassdesk.core.users import Audience, User
from glassdesk.features.history.transcript import transcript_of_thread
from glassdesk.features.sharing.service import Sharing, describe_end, make_audience
from glassdesk.features.sharing.shared_chat import SharedChat
from glassdesk.runtime.accounts import Accounts
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service, public_address_of, root_of
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to
from glassdesk.web.views.outputs import doubts_of
from glassdesk.web.views.tables import find_answer_tables, table_of

router = APIRouter(route_class=PageRoute)

Field = Annotated[str, Form(max_length=2000)]


@router.get("/threads/{thread_id}/share")
async def dialog(page: UserPage, sharing: Service[Sharing], accounts: Service[Accounts], thread_id: str) -> Response:
    draft = await sharing.draft(page.user, thread_id)
    groups = await accounts.list_groups()
    return page.show(
        "share.html",
        draft=draft,
        chat=await sharing.open(draft.contents),
        readers=await sharing.list_readers(page.user, thread_id),
        suggested=_suggest_readers(page.user, await accounts.listing(), groups.values()),
        groups=groups,
        link=f"{public_address_of(page.request)}/shared/{thread_id}",
        describe_end=describe_end,
    )


@router.post("/threads/{thread_id}/share")
async def share(
    page: UserPage, sharing: Service[Sharing], thread_id: str, end: Field = "", user: Field = "", group: Field = ""
) -> Response:
    await sharing.add_readers(page.user, thread_id, _read_audience(user, group), end)
    return go_to(f"/threads/{thread_id}/share")


@router.post("/threads/{thread_id}/withdraw")
async def withdraw(
    page: UserPage, sharing: Service[Sharing], thread_id: str, user: Field = "", group: Field = ""
) -> Response:
    await sharing.withdraw(page.user, thread_id, _read_audience(user, group))
    return go_to(f"/threads/{thread_id}/share")


@router.get("/shared")
async def listing(page: UserPage, sharing: Service[Sharing]) -> Response:
    with_user = await sharing.list_shared_with(page.user)
    return page.show("shared_chats.html", with_user=with_user, by_user=await sharing.list_shared_by(page.user))


@router.get("/shared/{thread_id}")
async def read(page: UserPage, sharing: Service[Sharing], thread_id: str) -> Response:
    return await asyncio.to_thread(_show_chat, page, await sharing.read(page.user, thread_id))


@router.post("/shared/{thread_id}/copy")
async def copy(page: UserPage, sharing: Service[Sharing], thread_id: str) -> Response:
    return go_to(f"/thread/{await sharing.copy(page.user, thread_id)}")


def _read_audience(users: str, groups: str) -> Audience:
    return make_audience(split_names(users), split_names(groups))


def _suggest_readers(owner: User, users: Sequence[User], groups: Iterable[str]) -> Audience:
    """Suggests the owner's own groups and those who are in them. Only an admin may list everyone."""
    others = [user for user in users if user.id != owner.id and not user.disabled]
    if owner.is_admin:
        return Audience([user.name for user in others], list(groups))
    own_groups = Audience(groups=owner.groups)
    return Audience([user.name for user in others if own_groups.includes(user.name, user.groups)], owner.groups)


def _show_chat(page: PageContext, chat: SharedChat) -> Response:
    root = root_of(page.request)
    return page.show(
        "shared_chat.html",
        chat=chat,
        items=transcript_of_thread(chat.records, {}),
        tables=_describe_tables(chat),
        addresses={file["id"]: f"{root}/api/files/{file['id']}" for step in chat.steps for file in step.files},
        doubts_of=doubts_of,
    )


def _describe_tables(chat: SharedChat) -> dict[str, dict[str, Any]]:
    """Describes each step's table, by the step's id. Working tables are folded, and none leads on to a change set."""
    tables = {}
    for record in chat.records:
        steps = [Step.model_validate(row) for row in record.steps]
        cited = [figure["source"] for figure in record.run.figures]
        answer_ids = {step.id for step in find_answer_tables(steps, cited)}
        for step in steps:
            table = table_of(step, "shared")
            if table:
                tables[step.id] = table | {"links": [], "is_folded": step.id not in answer_ids}
    return tables
