"""Serves Glassdesk as an A2A agent, over JSON-RPC.

The SDK takes most of a second to import, so it is imported on first use, and in another thread.
"""

import asyncio
from importlib import import_module
from typing import Any

from fastapi import APIRouter, Request, Response

from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.web.dependencies import TokenUser

router = APIRouter(include_in_schema=False)


@router.get("/.well-known/agent-card.json")
async def card(runtime: CurrentRuntime) -> dict[str, Any]:
    await asyncio.to_thread(import_module, "glassdesk.faces.a2a.card")
    from glassdesk.faces.a2a.card import card_of

    return await card_of(runtime)


@router.post("/a2a")
async def exchange(request: Request, runtime: CurrentRuntime, user: TokenUser) -> Response:
    await asyncio.to_thread(import_module, "glassdesk.faces.a2a.handler")
    from glassdesk.faces.a2a.handler import answer

    return await answer(request, runtime, user)
