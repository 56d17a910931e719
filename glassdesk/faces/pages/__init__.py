"""The server-rendered pages: administration, the inbox, and one's own files, routines, memories and account."""

from fastapi import FastAPI

from glassdesk.features.assistants import pages as assistants_pages
from glassdesk.features.audit.pages import log, overview
from glassdesk.features.data import pages as data_pages
from glassdesk.features.history import pages as history_pages
from glassdesk.features.inbox import pages as inbox_pages
from glassdesk.features.memories import pages as memories_pages
from glassdesk.features.models import pages as models_pages
from glassdesk.features.policy.pages import controls, rules
from glassdesk.features.routines import pages as routines_pages
from glassdesk.features.schedules import pages as schedules_pages
from glassdesk.features.servers.pages import oauth, server_form, servers, tool_settings, try_tool
from glassdesk.features.uploads import pages as uploads_pages
from glassdesk.features.users.pages import account, sso, users
from glassdesk.web.page import not_found


def install(app: FastAPI) -> None:
    for module in (
        account,
        sso,
        inbox_pages,
        history_pages,
        memories_pages,
        uploads_pages,
        routines_pages,
        schedules_pages,
        assistants_pages,
        data_pages,
        oauth,
        overview,
        servers,
        server_form,
        try_tool,
        tool_settings,
        rules,
        controls,
        log,
        models_pages,
        users,
    ):
        app.include_router(module.router, include_in_schema=False)
    app.exception_handler(404)(not_found)
