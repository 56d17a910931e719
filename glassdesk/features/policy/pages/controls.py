"""This page sets what holds for the whole install: the freeze, rehearsal, expiry, limits and masking.

It also holds what the model is told about the company, and resets the sample data.
"""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from glassdesk.core.controls import MAX_ABOUT_COMPANY_LENGTH
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.policy import form_state
from glassdesk.features.policy.sample_data import SampleData
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.text.masking.names import ENDINGS
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/controls", route_class=PageRoute)


@router.get("")
async def form(page: AdminPage, policy_admin: Service[PolicyAdmin], settings: Service[Settings]) -> Response:
    return await _show(page, policy_admin, settings)


@router.post("/reset")
async def reset_sample_data(
    page: AdminPage, sample_data: Service[SampleData], policy_admin: Service[PolicyAdmin], settings: Service[Settings]
) -> Response:
    await sample_data.reset(page.user)
    done = _("The sample company's orders, stock and tickets are as they were at first.")
    return await _show(page, policy_admin, settings, done)


@router.post("/{name}", dependencies=[unchanged(form_state.read_switch)])
async def switch(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    settings: Service[Settings],
    name: Literal["frozen", "rehearsal"],
    is_on: Annotated[bool, Form()] = False,
) -> Response:
    await policy_admin.change_controls({name: is_on})
    return await _show(page, policy_admin, settings)


@router.post("", dependencies=[unchanged(form_state.read_controls)])
async def save(page: AdminPage, policy_admin: Service[PolicyAdmin], settings: Service[Settings]) -> Response:
    given = await read_form(page)
    numbers = {name: given.get(name) for name in ("approval_hours", "calls_per_minute", "daily_tokens", "daily_cost")}
    lists = {
        "masked_fields": split_names(given.get("masked_fields", "")),
        "unmasked_fields": split_names(given.get("unmasked_fields", "")),
        "masked_patterns": _lines_of(given.get("masked_patterns", "")),
    }
    await policy_admin.change_controls({**numbers, **lists, "about_company": given.get("about_company", "")})
    return await _show(page, policy_admin, settings, _("Saved."))


def _lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


async def _show(page: PageContext, policy_admin: PolicyAdmin, settings: Settings, done: str = "") -> Response:
    controls = await policy_admin.controls()
    state = form_state.of_controls(controls)
    access = await policy_admin.catalogue.access_of(None)
    return page.show(
        "controls.html",
        done=done,
        controls=controls,
        state=state,
        always=ENDINGS,
        has_sample=settings.demo and access.has_samples,
        max_about_length=MAX_ABOUT_COMPANY_LENGTH,
    )
