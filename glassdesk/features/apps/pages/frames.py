"""These routes serve public/apps.js: what it tells an app, the app's frame, and the results of the app's calls."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import proper_name
from glassdesk.features.apps import isolation
from glassdesk.features.apps.service import Apps, OpenApp
from glassdesk.web.dependencies import BrowserUser, Service, root_of, service_of
from glassdesk.web.rendering import render_template

router = APIRouter(prefix="/apps")

HOST = {"name": "Glassdesk", "version": version("glassdesk")}


@router.get("/calls/{run_id}")
async def wait_for_end(run_id: str, apps: Service[Apps], user: BrowserUser) -> dict[str, Any] | None:
    ended = await apps.wait_for_end(user, run_id)
    if ended is None:
        return None
    return asdict(ended)


@router.get("/{step_id}")
async def describe(request: Request, step_id: str, apps: Service[Apps], user: BrowserUser) -> dict[str, Any]:
    app = await apps.open(user, step_id)
    domains = _choose_domains(app, request)
    consent_path = ""
    if user.is_admin:
        consent_path = f"{root_of(request)}/admin/server/apps?{urlencode({'server': app.step.server})}"
    return {
        "host": HOST,
        "tool": {"name": app.tool.name, "description": app.tool.description, "inputSchema": app.tool.schema},
        "arguments": app.step.arguments,
        "reply": await apps.read_reply(user, app.step),
        "sandbox": isolation.SANDBOX,
        "domains": domains,
        "consent_path": consent_path,
        "words": _words_for(app, domains),
    }


@router.get("/{step_id}/frame")
async def frame(request: Request, step_id: str, apps: Service[Apps], user: BrowserUser) -> Response:
    app = await apps.open(user, step_id)
    document = render_template("app_prelude.html") + app.page.html
    html = render_template("app_frame.html", document=document, sandbox=isolation.SANDBOX, title=_title_of(app))
    return HTMLResponse(html, headers=isolation.make_headers(_choose_domains(app, request)))


def _choose_domains(app: OpenApp, request: Request) -> isolation.Domains:
    own_addresses = [str(request.base_url), service_of(request, Settings).public_url or ""]
    return isolation.choose_domains(app.page, app.allowed_domains, own_addresses)


def _title_of(app: OpenApp) -> str:
    return _("An app of %(server)s", server=proper_name(app.step.server))


def _words_for(app: OpenApp, domains: isolation.Domains) -> dict[str, str]:
    words = {
        "title": _title_of(app),
        "review": _("Review its domains"),
        "link": _("The app offers a link:"),
        "message": _("The app suggests a message:"),
        "take": _("Put it in the message box"),
        "dismiss": _("Dismiss"),
        "paused": _("The app keeps making calls by itself, so it was paused."),
        "go_on": _("Let it go on"),
        "left": _("The app tried to leave its page, so it was closed."),
        "again": _("Open it again"),
    }
    blocked = isolation.list_blocked(app.page, domains)
    if blocked:
        words["blocked"] = _(
            "This app may not work fully, since it is not allowed to reach %(domains)s.", domains=", ".join(blocked)
        )
    reached = sorted({domain for of_kind in domains.values() for domain in of_kind})
    if reached:
        words["reaches"] = _("It can reach %(domains)s", domains=", ".join(reached))
    return words
