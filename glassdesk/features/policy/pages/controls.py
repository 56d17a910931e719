"""What holds for the whole install: the freeze, rehearsal, expiry, limits, masking, and the sample data."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from sqlmodel import Session

from glassdesk.core.controls import Controls
from glassdesk.core.i18n import _
from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.store import preferences
from glassdesk.text.masking.names import ENDINGS
from glassdesk.web.page import AdminPage, PageContext, PageRoute, filled_in
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/controls", route_class=PageRoute)


def _state_of(controls: Controls) -> object:
    """Each switch has a form of its own."""
    return controls.model_dump(exclude={"frozen", "rehearsal"})


def _stored(session: Session, _sent: Sent) -> object:
    return _state_of(preferences.controls(session))


def _stored_switch(session: Session, sent: Sent) -> object:
    return preferences.controls(session).model_dump().get(sent["name"])


@router.get("")
async def form(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("/reset")
async def reset_sample_data(visit: AdminPage) -> Response:
    await visit.runtime.service(SampleData).reset(visit.user)
    return await _show(visit, _("The sample company's orders, stock and tickets are as they were at first."))


@router.post("/{name}", dependencies=[unchanged(_stored_switch)])
async def switch(
    visit: AdminPage, name: Literal["frozen", "rehearsal"], is_on: Annotated[bool, Form()] = False
) -> Response:
    await visit.runtime.service(PolicyAdmin).change_controls({name: is_on})
    return await _show(visit)


@router.post("", dependencies=[unchanged(_stored)])
async def save(visit: AdminPage) -> Response:
    given = await filled_in(visit)
    numbers = {name: given.get(name) for name in ("approval_hours", "calls_per_minute", "daily_tokens", "daily_cost")}
    lines = {
        "masked_fields": given.get("masked_fields", "").replace(",", "\n").split("\n"),
        "unmasked_fields": given.get("unmasked_fields", "").replace(",", "\n").split("\n"),
        "masked_patterns": given.get("masked_patterns", "").split("\n"),
    }
    lists = {name: [line.strip() for line in each if line.strip()] for name, each in lines.items()}
    await visit.runtime.service(PolicyAdmin).change_controls({**numbers, **lists})
    return await _show(visit, _("Saved."))


async def _show(visit: PageContext, done: str = "") -> Response:
    controls, has_sample = await visit.runtime.service(PolicyAdmin).controls(), visit.runtime.settings.demo
    return visit.show(
        "controls.html", done=done, controls=controls, state=_state_of(controls), always=ENDINGS, has_sample=has_sample
    )
