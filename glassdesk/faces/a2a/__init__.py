"""Glassdesk as an A2A agent, over JSON-RPC. The SDK takes most of a second to import, so only on use."""

import asyncio
from importlib import import_module
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from glassdesk.core.users import User
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.web.dependencies import token_user

router = APIRouter(include_in_schema=False)


@router.get("/.well-known/agent-card.json")
async def card(runtime: CurrentRuntime) -> dict[str, Any]:
    await asyncio.to_thread(import_module, "glassdesk.faces.a2a.card")
    from glassdesk.faces.a2a.card import card_of

    return card_of(runtime)


@router.post("/a2a")
async def exchange(request: Request, runtime: CurrentRuntime, user: Annotated[User, Depends(token_user)]) -> Response:
    await asyncio.to_thread(import_module, "glassdesk.faces.a2a.handler")
    from glassdesk.faces.a2a.handler import answer

    return await answer(request, runtime, user)
