"""The approvals that a user may decide, and what became of those that they approved."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from markupsafe import Markup

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.core.tools import title
from glassdesk.features.inbox.outcomes import ending_of
from glassdesk.gate.card_warnings import as_it_stands
from glassdesk.store import approvals, decisions
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import StepRow
from glassdesk.web.page import PageContext, PageRoute, UserPage
from glassdesk.web.views.card_values import line_of
from glassdesk.web.views.cards import Choice, card_for, decide_on

router = APIRouter(prefix="/inbox", route_class=PageRoute)

SHOWN = 100
APPROVED_SHOWN, APPROVED_WITHIN = 20, timedelta(hours=24)
# A call that is still running, or that has failed this lately, stands above the cards.
NEWS_WITHIN = timedelta(minutes=5)
# After this the page shows the call as running, and keeps it fresh.
WAIT_SECONDS = 3


@router.get("")
async def inbox(visit: UserPage) -> Response:
    return await _show(visit)


@router.get("/{approval_id}/notes")
async def notes(visit: UserPage, approval_id: str) -> Response:
    """Gives a card's warnings as they stand, for the chat to keep them fresh."""
    row = await visit.runtime.db.run(decisions.waiting_step, visit.user, approval_id)
    step = await as_it_stands(row, visit.runtime.gate.catalogue)
    return visit.show("approval_notes.html", asked=step.approval)


@router.post("/{approval_id}")
async def decide(visit: UserPage, approval_id: str, choice: Annotated[Choice, Form()]) -> Response:
    step = await decide_on(
        visit.runtime.gate, visit.user, approval_id, choice, (await visit.request.form()).multi_items()
    )
    values = await asyncio.to_thread(line_of, step.arguments)
    if not step.approved_by:
        return await _show(visit, _joined(_("Rejected: %(call)s", call=title(step.server, step.tool)), values))
    ending = ending_of(await _once_ended(visit, step), is_own=False)
    words = _joined(ending.headline, values, ending.reply)
    if not ending.has_failed:  # not in green, since a server may have refused it in words
        return await _show(visit, Markup('<span class="gd-neutral">{}</span>').format(words))
    page = await _show(visit, error=Conflict(words))
    page.status_code = 200  # the decision itself was stored
    return page


def _joined(*parts: str) -> str:
    return " · ".join(part for part in parts if part)


async def _once_ended(visit: PageContext, step: StepRow) -> StepRow:
    """Looks in the database, since the run may be another user's, and in another replica."""
    with suppress(TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            while step.status == "running":
                await asyncio.sleep(0.05)
                latest = await visit.runtime.db.run(decisions.step_now, step.id)
                if latest is None:  # its chat has been deleted
                    break
                step = latest
    return step


async def _show(visit: PageContext, done: str = "", error: Conflict | None = None) -> Response:
    runtime, user = visit.runtime, visit.user
    pending = await runtime.db.run(approvals.pending, user, SHOWN + 1)
    cards = []
    for each in pending[:SHOWN]:
        step = await as_it_stands(each.step, runtime.gate.catalogue)
        cards.append((step, "" if each.requester == user.name else each.requester))
    approved = await runtime.db.run(decisions.approved_since, user, now() - APPROVED_WITHIN, APPROVED_SHOWN)

    def render() -> Response:
        lines = [_line_for(each, user.name) for each in approved]
        return visit.show(
            "inbox.html",
            error,
            done,
            cards=[card_for(step, requester) for step, requester in cards],
            has_more=len(pending) > SHOWN,
            news=[line for line in lines if line["is_news"]],
            earlier=[line for line in lines if not line["is_news"]],
        )

    return await asyncio.to_thread(render)  # a card's arguments may be megabytes


def _line_for(approved: approvals.Pending, user_name: str) -> dict[str, Any]:
    step, is_own = approved.step, approved.requester == user_name
    ending = ending_of(step, is_own)
    is_recent = step.ended_at is not None and step.ended_at > now() - NEWS_WITHIN
    return {
        "ending": ending,
        "call": line_of(step.arguments),
        "requester": "" if is_own else approved.requester,
        "at": step.ended_at,
        "is_news": step.status == "running" or (ending.has_failed and is_recent),
    }
