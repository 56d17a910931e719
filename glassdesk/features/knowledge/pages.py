"""On these pages users keep their collections, watch them being indexed, and read a passage that was cited."""

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.knowledge import form_state
from glassdesk.features.knowledge.service import Collections
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageContext, PageRoute, UserPage, go_to, read_form, user_page
from glassdesk.web.shapes import Offset
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/knowledge", route_class=PageRoute)

DOCUMENTS_ON_PAGE = 100

_UNCHANGED = [unchanged(form_state.read_collection, user_page)]


@router.get("")
async def list_collections(page: UserPage, service: Service[Collections]) -> Response:
    return page.show("collections.html", collections=await service.list_for(page.user))


@router.post("")
async def create(page: UserPage, service: Service[Collections]) -> Response:
    fields = await read_form(page)
    collection = await service.create(page.user, fields.get("name", ""), _groups_in(fields), fields.get("folder"))
    return go_to(f"/knowledge/{collection.id}")


@router.get("/passages/{passage_id}")
async def open_passage(page: UserPage, service: Service[Collections], passage_id: str) -> Response:
    return page.show("passage.html", cited=await service.open_passage(page.user, passage_id), passage_id=passage_id)


@router.get("/{collection_id}")
async def open_collection(
    page: UserPage, service: Service[Collections], collection_id: str, offset: Offset = 0
) -> Response:
    return await _show(page, service, collection_id, offset=offset)


@router.post("/{collection_id}", dependencies=_UNCHANGED)
async def change(page: UserPage, service: Service[Collections], collection_id: str) -> Response:
    fields = await read_form(page)
    given = {"name": fields.get("name", ""), "groups": _groups_in(fields)}
    changed = await service.change(page.user, collection_id, given)
    if changed.groups == [] and changed.owner != page.user.name:  # An admin has withdrawn it, and no longer sees it.
        return go_to("/knowledge")
    return await _show(page, service, collection_id, _("Saved."))


@router.post("/{collection_id}/delete", dependencies=_UNCHANGED)
async def delete(page: UserPage, service: Service[Collections], collection_id: str) -> Response:
    await service.delete(page.user, collection_id)
    return go_to("/knowledge")


@router.post("/{collection_id}/files")
async def add_documents(page: UserPage, service: Service[Collections], collection_id: str) -> Response:
    """Queues each file that can be taken, and names each that cannot."""
    refusals = []
    for _name, file in await page.form_entries():
        if isinstance(file, UploadFile):
            try:
                await service.add_document(page.user, collection_id, file.filename or "", await file.read())
            except (Invalid, TooLarge) as error:
                refusals.append(str(error))
    if refusals:
        raise Invalid(" ".join(refusals))
    return await _show(page, service, collection_id, _("Added. Indexing goes on if you leave this page."))


@router.post("/{collection_id}/files/{file_id}/delete")
async def remove_document(page: UserPage, service: Service[Collections], collection_id: str, file_id: str) -> Response:
    await service.remove_document(page.user, collection_id, file_id)
    return await _show(page, service, collection_id, _("Done."))


def _groups_in(fields: dict[str, str]) -> list[str] | None:
    if fields.get("audience") == "everyone":
        return None
    if fields.get("audience") != "groups":
        return []
    groups = split_names(fields.get("groups", ""))
    if not groups:
        raise Invalid(_("Name at least one group."))
    return groups


async def _show(
    page: PageContext, service: Collections, collection_id: str, done: str = "", offset: int = 0
) -> Response:
    return page.show(
        "collection.html",
        done=done,
        collection=await service.get(page.user, collection_id),
        documents=await service.list_documents(page.user, collection_id, DOCUMENTS_ON_PAGE, offset),
        offset=offset,
        step=DOCUMENTS_ON_PAGE,
    )
