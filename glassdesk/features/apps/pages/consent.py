"""This page lists a server's apps, and has an admin allow the outside domains that they ask for."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.i18n import _
from glassdesk.features.apps import form_state
from glassdesk.features.apps.consent import AppConsent
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/server/apps", route_class=PageRoute)


@router.get("")
async def list_apps(page: AdminPage, consent: Service[AppConsent], server: str) -> Response:
    return page.show("apps.html", server=server, apps=await consent.list_apps(server))


@router.post("", dependencies=[unchanged(form_state.read_domains)])
async def allow(page: AdminPage, consent: Service[AppConsent], server: str, tool: Annotated[str, Form()]) -> Response:
    domains = [str(value) for name, value in await page.form_entries() if name == "domain"]
    await consent.allow(server, tool, domains)
    return page.show("apps.html", done=_("Saved."), server=server, apps=await consent.list_apps(server))
