"""The server-rendered pages: administration, the inbox, and one's own files, memories and account."""

from fastapi import FastAPI

from glassdesk.faces.pages import (
    account,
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
    server_form,
    servers,
    tool_settings,
    try_tool,
    users,
)


def install(app: FastAPI) -> None:
    for module in (
        account,
        inbox,
        memories,
        files,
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
