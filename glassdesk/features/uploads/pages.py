"""Serves the page of a user's uploads, made files and outbox, and the sample company's files."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from starlette.datastructures import UploadFile

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.uploads import Spelling
from glassdesk.features.mail.service import Mail
from glassdesk.features.uploads.sample_files import SampleFiles
from glassdesk.features.uploads.service import Uploads
from glassdesk.web.dependencies import Service
from glassdesk.web.page import PageRoute, UserPage
from glassdesk.web.shapes import download_headers_for

router = APIRouter(prefix="/files", route_class=PageRoute)


@dataclass(frozen=True)
class _FilesView:
    page: UserPage
    uploads: Service[Uploads]
    mail: Service[Mail]
    samples: Service[SampleFiles]
    settings: Service[Settings]

    async def show(self, done: str = "", opened: str = "") -> Response:
        user = self.page.user
        return self.page.show(
            "files.html",
            done=done,
            opened=opened,
            uploads=await self.uploads.list_for(user),
            made=await self.uploads.list_made(user),
            samples=await self.samples.list_for(user),
            unsent=await self.mail.list_outbox(user),
            can_send=bool(self.settings.smtp_url),
        )


FilesView = Annotated[_FilesView, Depends()]


@router.get("")
async def files(view: FilesView) -> Response:
    return await view.show()


@router.post("")
async def upload(page: UserPage, uploads: Service[Uploads], view: FilesView) -> Response:
    file = (await page.request.form()).get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise Invalid(_("Choose a file first."))
    added = await uploads.add(page.user, file.filename, await file.read(), Spelling())
    return await view.show(_("%(name)s is uploaded.", name=added.name), opened=added.id)


@router.get("/sample/{name}")
async def download_sample(page: UserPage, name: str, samples: Service[SampleFiles]) -> Response:
    content = await samples.read(page.user, name)
    return Response(content, media_type="text/csv", headers=download_headers_for(name))


@router.post("/{file_id}/delete")
async def delete_upload(page: UserPage, file_id: str, uploads: Service[Uploads], view: FilesView) -> Response:
    await uploads.delete(page.user, file_id)
    return await view.show(_("Deleted."))


@router.post("/outbox/{message_id}/delete")
async def delete_unsent(page: UserPage, message_id: str, mail: Service[Mail], view: FilesView) -> Response:
    await mail.delete_unsent(page.user, message_id)
    return await view.show(_("Deleted."))
