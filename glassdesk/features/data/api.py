"""The databases that an admin connects for SQL."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from glassdesk.features.data import queries
from glassdesk.features.data.service import Connected, Databases
from glassdesk.store.rules import Group
from glassdesk.web.dependencies import App, Caller, admin
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api/databases", tags=["databases"], dependencies=[Depends(admin)])


class Grant(Body):
    groups: Annotated[list[Group], Field(max_length=200)] | None


class NewDatabase(Grant):
    name: str
    url: str


@router.get("")
async def list_databases(runtime: App, limit: Limit = 1000, offset: Offset = 0) -> list[Connected]:
    return (await runtime.service(Databases).all())[offset : offset + limit]


@router.post("")
async def connect_database(body: NewDatabase, runtime: App, user: Caller) -> Connected:
    """Only if it can be read. `groups` of null grants it to everyone."""
    return await runtime.service(Databases).connect(user, body.name, body.url, body.groups)


@router.patch("/{name}")
async def grant_database(name: str, body: Grant, runtime: App) -> Connected:
    return await runtime.service(Databases).grant(name, body.groups)


@router.delete("/{name}", status_code=204)
async def disconnect_database(name: str, runtime: App) -> None:
    await runtime.db.run(queries.remove, name)
