"""These routes let an admin manage the databases that are connected for SQL."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from glassdesk.features.data.service import Connected, Databases
from glassdesk.store.rules import Group
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api/databases", tags=["databases"], dependencies=[Depends(admin)])


class Grant(Body):
    groups: Annotated[list[Group], Field(max_length=200)] | None


class NewDatabase(Grant):
    name: str
    url: str


@router.get("")
async def list_databases(databases: Service[Databases], limit: Limit = 1000, offset: Offset = 0) -> list[Connected]:
    connected = await databases.all()
    return connected[offset : offset + limit]


@router.post("")
async def connect_database(body: NewDatabase, databases: Service[Databases], user: Caller) -> Connected:
    """Connects a database, if it can be read. `groups` of null grants it to everyone."""
    return await databases.connect(user, body.name, body.url, body.groups)


@router.patch("/{name}")
async def grant_database(name: str, body: Grant, databases: Service[Databases]) -> Connected:
    return await databases.grant(name, body.groups)


@router.delete("/{name}", status_code=204)
async def disconnect_database(name: str, databases: Service[Databases]) -> None:
    await databases.disconnect(name)
