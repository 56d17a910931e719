"""This page shows the approvals that a user may decide, and what became of the calls that they approved."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response
from markupsafe import Markup

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.core.tools import title
from glassdesk.features.inbox.outcomes import describe_approved, ending_of
from glassdesk.features.inbox.service import Inbox
from glassdesk.features.inbox.sources import CardSources
from glassdesk.gate.gate import Gate
from glassdesk.web.dependencies import Service, service_of
from glassdesk.web.page import PageContext, PageRoute, UserPage
from glassdesk.web.views.card_values import line_of
from glassdesk.web.views.cards import Choice, card_for, decide_on
from glassdesk.web.views.wording import join_parts

router = APIRouter(prefix="/inbox", route_class=PageRoute)

SHOWN = 100


@router.get("")
async def inbox(page: UserPage, service: Service[Inbox]) -> Response:
    return await _show(page, service)


@router.get("/{approval_id}/notes")
async def notes(page: UserPage, service: Service[Inbox], approval_id: str) -> Response:
    """Returns a card's current warnings, with which the chat keeps the card fresh."""
    step = await service.find_waiting_step(page.user, approval_id)
    return page.show("approval_notes.html", asked=step.approval)


@router.post("/{approval_id}")
async def decide(
    page: UserPage, service: Service[Inbox], gate: Service[Gate], approval_id: str, choice: Annotated[Choice, Form()]
) -> Response:
    step = await decide_on(gate, page.user, approval_id, choice, await page.form_entries())
    values = await asyncio.to_thread(line_of, step.arguments)
    if not step.approved_by:
        rejected = _("Rejected: %(call)s", call=title(step.server, step.tool))
        return await _show(page, service, join_parts(rejected, values))
    ending = ending_of(await service.wait_for_end(step), is_own=False)
    words = join_parts(ending.headline, values, ending.reply)
    if not ending.has_failed:
        # It is not shown in green, since a server may have refused the call in words.
        return await _show(page, service, Markup('<span class="gd-neutral">{}</span>').format(words))
    response = await _show(page, service, error=Conflict(words))
    response.status_code = 200  # the decision itself was stored
    return response


async def _show(page: PageContext, service: Inbox, done: str = "", error: Conflict | None = None) -> Response:
    user = page.user
    waiting, has_more = await service.list_oldest_waiting(user, SHOWN)
    approved = await service.list_recently_approved(user)
    sources = await service_of(page.request, CardSources).describe(user, waiting)

    def render() -> Response:
        lines = [describe_approved(each, user.name) for each in approved]
        cards = []
        for call in waiting:
            is_own = call.requester == user.name
            cards.append(card_for(call.step, "" if is_own else call.requester) | {"source": sources[call.step.id]})
        return page.show(
            "inbox.html",
            error,
            done,
            cards=cards,
            has_more=has_more,
            news=[line for line in lines if line.is_news],
            earlier=[line for line in lines if not line.is_news],
        )

    return await asyncio.to_thread(render)  # a card's arguments may be megabytes
