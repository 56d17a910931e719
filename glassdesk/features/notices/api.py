"""These routes let an admin say where a group is told of approvals."""

from fastapi import APIRouter, Depends
from pydantic import Field

from glassdesk.features.notices.service import MAX_URLS, Channel, Notices
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Body

router = APIRouter(prefix="/api/groups", tags=["notices"], dependencies=[Depends(admin)])


class Addresses(Body):
    urls: list[str] = Field(max_length=MAX_URLS)
    shows_values: bool = False


@router.get("/{name:path}/notifications")
async def list_addresses(name: str, notices: Service[Notices]) -> list[Channel]:
    """Lists the group's addresses by their labels, each with its failure if it is failing."""
    return await notices.list_channels(name)


@router.put("/{name:path}/notifications")
async def set_addresses(name: str, body: Addresses, notices: Service[Notices]) -> list[Channel]:
    """Replaces the group's addresses, which are in Apprise's notation."""
    await notices.replace_channels(name, body.urls, body.shows_values)
    return await notices.list_channels(name)
