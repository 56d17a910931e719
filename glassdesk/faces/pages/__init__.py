"""The server-rendered pages: administration, the inbox, and one's own files, routines, memories and account."""

from fastapi import FastAPI

from glassdesk.faces.pages import (
    account,
    assistants,
    audit,
    controls,
    databases,
    files,
    inbox,
    memories,
    model,
    oauth,
    overview,
    policy,
    routines,
    runs,
    schedules,
    server_form,
    servers,
    sso,
    tool_settings,
    try_tool,
    users,
)
from glassdesk.faces.pages.page import not_found


def install(app: FastAPI) -> None:
    for module in (
        account,
        sso,
        inbox,
        runs,
        memories,
        files,
        routines,
        schedules,
        assistants,
        databases,
        oauth,
        overview,
        servers,
        server_form,
        try_tool,
        tool_settings,
        policy,
        controls,
        audit,
        model,
        users,
    ):
        app.include_router(module.router, include_in_schema=False)
    app.exception_handler(404)(not_found)
