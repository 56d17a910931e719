"""This page shows the approvals that a user may decide, and what became of the calls that they approved."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import JSONResponse
from markupsafe import Markup

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.features.inbox.outcomes import describe_approved, describe_values, ending_of, title_of_row
from glassdesk.features.inbox.service import Inbox, WaitingCall
from glassdesk.features.inbox.sources import CardSources
from glassdesk.gate.gate import Gate
from glassdesk.web.dependencies import Service, service_of
from glassdesk.web.page import PageContext, PageRoute, UserPage
from glassdesk.web.views.cards import MAX_SHARING, Choice, can_share_card, card_for, decide_on, decide_together
from glassdesk.web.views.wording import join_parts

router = APIRouter(prefix="/inbox", route_class=PageRoute)

SHOWN = 100


@router.get("")
async def inbox(page: UserPage, service: Service[Inbox]) -> Response:
    return await _show(page, service)


@router.get("/count")
async def count(page: UserPage, service: Service[Inbox]) -> Response:
    """Returns the figure beside the sidebar's link."""
    return JSONResponse({"waiting": await service.count_unannounced(page.user)})


@router.get("/{approval_id}/notes")
async def notes(page: UserPage, service: Service[Inbox], approval_id: str) -> Response:
    """Returns a card's current warnings, with which the chat keeps the card fresh."""
    step = await service.find_waiting_step(page.user, approval_id)
    return page.show("approval_notes.html", asked=step.approval, deciders=await service.name_deciders(page.user, step))


@router.post("")
async def decide_shared(
    page: UserPage, service: Service[Inbox], gate: Service[Gate], choice: Annotated[Choice, Form()]
) -> Response:
    steps = await decide_together(gate, page.user, choice, await page.form_entries())
    approved = [step for step in steps if step.approved_by]
    await asyncio.gather(*map(service.wait_for_end, approved))
    words = _(
        "Approved: %(approved)d. Rejected: %(rejected)d.", approved=len(approved), rejected=len(steps) - len(approved)
    )
    return await _show(page, service, _in_neutral(words))


@router.post("/{approval_id}")
async def decide(
    page: UserPage, service: Service[Inbox], gate: Service[Gate], approval_id: str, choice: Annotated[Choice, Form()]
) -> Response:
    step = await decide_on(gate, page.user, approval_id, choice, await page.form_entries())
    values = await asyncio.to_thread(describe_values, step)
    if choice == "withdraw":
        return await _show(page, service, _("%(name)s withdrew the request.", name=page.user.name))
    if not step.approved_by:
        rejected = _("Rejected: %(call)s", call=title_of_row(step))
        return await _show(page, service, join_parts(rejected, values))
    ending = ending_of(await service.wait_for_end(step), is_own=False)
    words = join_parts(ending.headline, values, ending.reply)
    if not ending.has_failed:
        return await _show(page, service, _in_neutral(words))
    response = await _show(page, service, error=Conflict(words))
    response.status_code = 200  # the decision itself was stored
    return response


def _in_neutral(words: str) -> str:
    """Keeps a message from being shown in green, since a server may have refused a call in words."""
    return Markup('<span class="gd-neutral">{}</span>').format(words)


def _group_by_card(waiting: list[WaitingCall]) -> list[list[WaitingCall]]:
    """Puts together the single writes of one run. Any other call has a card of its own."""
    groups: dict[str, list[WaitingCall]] = {}
    for call in waiting:
        key = call.row.run_id if can_share_card(call.step) else call.step.id
        groups.setdefault(key, []).append(call)
    return [
        group[start : start + MAX_SHARING] for group in groups.values() for start in range(0, len(group), MAX_SHARING)
    ]


async def _show(page: PageContext, service: Inbox, done: str = "", error: Conflict | None = None) -> Response:
    user = page.user
    linked_id = page.request.query_params.get("card", "")  # A notice's link has this card shown first.
    waiting, has_more = await service.list_oldest_waiting(user, SHOWN, as_storable(linked_id))
    approved = await service.list_recently_approved(user)
    sources = await service_of(page.request, CardSources).describe(user, waiting)

    def render() -> Response:
        lines = [describe_approved(each, user.name) for each in approved]
        groups = []
        for calls in _group_by_card(waiting):
            requester = "" if calls[0].requester == user.name else calls[0].requester
            groups.append(([card_for(call.step, requester) for call in calls], sources[calls[0].step.id]))
        return page.show(
            "inbox.html",
            error,
            done,
            groups=groups,
            has_more=has_more,
            news=[line for line in lines if line.is_news],
            earlier=[line for line in lines if not line.is_news],
        )

    return await asyncio.to_thread(render)  # a card's arguments may be megabytes
