"""This page says what goes with the sample company, and has the switch that removes it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.i18n import _, as_name
from glassdesk.features.samples import form_state
from glassdesk.features.samples.service import SampleCompany
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/sample-company", route_class=PageRoute)


@router.get("")
async def sample_company(page: AdminPage, company: Service[SampleCompany]) -> Response:
    return await _show(page, company)


@router.post("", dependencies=[unchanged(form_state.read_switch)])
async def switch(
    page: AdminPage, company: Service[SampleCompany], enabled: Annotated[bool, Form()] = False
) -> Response:
    await company.switch(enabled)
    if enabled:
        return await _show(page, company, _("The sample company is back."))
    return await _show(page, company, _("The sample company is removed."))


async def _show(page: PageContext, company: SampleCompany, done: str = "") -> Response:
    parts = await company.describe()
    starters = [as_name(label) for label in parts.starters]
    return page.show("sample_company.html", done=done, parts=parts, starters=starters)
