"""These routes list, save and delete assistants."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.agent.assistants import Assistant
from glassdesk.runtime.assistants import Assistants
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api", tags=["automations"])


class AssistantReply(BaseModel, from_attributes=True):
    name: str
    description: str


@router.get("/assistants")
async def list_assistants(
    assistants: Service[Assistants], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[AssistantReply]:
    replies = [AssistantReply.model_validate(assistant) for assistant in assistants.all.values()]
    return replies[offset : offset + limit]


@router.post("/assistants", dependencies=[Depends(admin)])
async def save_assistant(body: Assistant, assistants: Service[Assistants]) -> Assistant:
    """Saves an assistant, in place of any other that has its name."""
    await assistants.save(body)
    return body


@router.delete("/assistants/{name}", status_code=204, dependencies=[Depends(admin)])
async def delete_assistant(name: str, assistants: Service[Assistants]) -> None:
    await assistants.remove(name)
