"""These routes keep collections and their documents. They are searched by the tool `knowledge.search`."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from glassdesk.features.knowledge.service import Collection, Collections
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.downloads import file_response
from glassdesk.web.file_forms import describe_file_form, read_file_form
from glassdesk.web.shapes import Body, Limit, Offset

router = APIRouter(prefix="/api/collections", tags=["knowledge"])


class NewCollection(Body):
    name: str
    groups: list[str] | None = Field([])
    folder: str | None = None


class CollectionChange(Body):
    name: str = ""
    groups: list[str] | None = Field([])


class Document(BaseModel, from_attributes=True):
    id: str
    name: str
    size: int
    created_at: datetime
    status: str
    problem: str
    notes: list[str]
    pages: int
    passages: int
    embedded: int


@router.get("")
async def list_collections(
    service: Service[Collections], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[Collection]:
    return (await service.list_for(user))[offset : offset + limit]


@router.post("")
async def create_collection(body: NewCollection, service: Service[Collections], user: Caller) -> Collection:
    """Makes a collection. `groups` of null is everyone, and [] its owner alone. Only an admin can give `folder`."""
    return await service.create(user, body.name, body.groups, body.folder)


@router.get("/{collection_id}")
async def get_collection(collection_id: str, service: Service[Collections], user: Caller) -> Collection:
    return await service.get(user, collection_id)


@router.patch("/{collection_id}")
async def change_collection(
    collection_id: str, body: CollectionChange, service: Service[Collections], user: Caller
) -> Collection:
    """Changes the fields that are given."""
    return await service.change(user, collection_id, body.model_dump(exclude_unset=True))


@router.delete("/{collection_id}", status_code=204)
async def delete_collection(collection_id: str, service: Service[Collections], user: Caller) -> None:
    await service.delete(user, collection_id)


@router.get("/{collection_id}/files")
async def list_documents(
    collection_id: str, service: Service[Collections], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[Document]:
    """Lists the documents, with those that failed first."""
    return [Document.model_validate(row) for row in await service.list_documents(user, collection_id, limit, offset)]


@router.post("/{collection_id}/files", openapi_extra=describe_file_form())
async def add_document(
    collection_id: str, request: Request, service: Service[Collections], user: Caller, wait: bool = True
) -> Document:
    """Takes in a document, and replies once a search can find it. With `wait=false` it replies at once."""
    sent = await read_file_form(request)
    document = await service.add_document(user, collection_id, sent.name, sent.content)
    if wait:
        document = await service.wait_until_found(document)
    return Document.model_validate(document)


@router.get("/{collection_id}/files/{file_id}", response_class=Response)
async def download_document(collection_id: str, file_id: str, service: Service[Collections], user: Caller) -> Response:
    return file_response(await service.get_file(user, collection_id, file_id))


@router.delete("/{collection_id}/files/{file_id}", status_code=204)
async def remove_document(collection_id: str, file_id: str, service: Service[Collections], user: Caller) -> None:
    await service.remove_document(user, collection_id, file_id)
