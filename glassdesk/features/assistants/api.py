"""These routes list, save and delete assistants."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.agent.assistants import Assistant
from glassdesk.web.dependencies import App, Caller, admin
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api", tags=["automations"])


class AssistantReply(BaseModel, from_attributes=True):
    name: str
    description: str


@router.get("/assistants")
async def list_assistants(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[AssistantReply]:
    return list(map(AssistantReply.model_validate, runtime.assistants.all.values()))[offset : offset + limit]


@router.post("/assistants", dependencies=[Depends(admin)])
async def save_assistant(body: Assistant, runtime: App) -> Assistant:
    """It takes the place of any that has its name."""
    await runtime.assistants.save(body)
    return body


@router.delete("/assistants/{name}", status_code=204, dependencies=[Depends(admin)])
async def delete_assistant(name: str, runtime: App) -> None:
    await runtime.assistants.remove(name)
