"""Keeps collections and their documents. Each method checks what its user may see or change."""

import asyncio
import hashlib
import mimetypes
from collections import Counter
from dataclasses import dataclass
from typing import Any

from glassdesk.core.cleaning import as_storable
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import File
from glassdesk.core.uploads import check_kind_and_size, clean_uploaded_name
from glassdesk.core.users import User
from glassdesk.features.knowledge.folders import Folders
from glassdesk.features.knowledge.queries import collections, documents, indexing, passages
from glassdesk.features.knowledge.queries.passages import CitedPage
from glassdesk.store.db.database import Database
from glassdesk.store.tables.knowledge import CollectionRow, DocumentRow
from glassdesk.text.name_lists import tidy_names

MAX_NAME_LENGTH = 100
MAX_GROUPS = 100
# A replica's signal can be lost, so a wait also looks in the database this often.
POLL_SECONDS = 2


@dataclass(frozen=True)
class Collection:
    """This is a collection as one user sees it."""

    id: str
    name: str
    owner: str
    groups: list[str] | None
    folder: str | None
    problem: str
    counts: dict[str, int]  # the number of documents with each status
    can_change: bool


@dataclass(frozen=True)
class Collections:
    db: Database
    folders: Folders
    changes: Signal

    async def list_for(self, user: User) -> list[Collection]:
        return await self._describe(user, await self.db.run(collections.list_visible, user))

    async def get(self, user: User, collection_id: str) -> Collection:
        described = await self._describe(user, [await self.db.run(collections.get_visible, user, collection_id)])
        return described[0]

    async def create(self, user: User, name: str, groups: list[str] | None, folder: str | None = None) -> Collection:
        row = CollectionRow(user_id=user.id, name=_clean_name(name), groups=_clean_groups(groups))
        if folder:
            row.folder = await asyncio.to_thread(self.folders.check, user, as_storable(folder))
        await self.db.run(collections.add, row)
        if folder:
            self.folders.added.notify()
        return await self.get(user, row.id)

    async def change(self, user: User, collection_id: str, given: dict[str, Any]) -> Collection:
        """Changes `name`, `groups` or both."""
        fields: dict[str, object] = {}
        if "name" in given:
            fields["name"] = _clean_name(given["name"])
        if "groups" in given:
            fields["groups"] = _clean_groups(given["groups"])
        described = await self._describe(user, [await self.db.run(collections.change, user, collection_id, fields)])
        return described[0]

    async def delete(self, user: User, collection_id: str) -> None:
        """Deletes one document at a time, since a single large transaction would hold up every other writer."""
        await self.db.run(collections.get_changeable, user, collection_id)
        for document_id in await self.db.run(documents.read_versions, collection_id):
            await self.db.run(documents.remove, collection_id, document_id)
        await self.db.run(collections.remove, user, collection_id)

    async def list_documents(self, user: User, collection_id: str, limit: int, offset: int) -> list[DocumentRow]:
        await self.db.run(collections.get_visible, user, collection_id)
        return await self.db.run(documents.list_in, collection_id, limit, offset)

    async def add_document(self, user: User, collection_id: str, name: str, content: bytes) -> DocumentRow:
        """Queues a file for indexing. The same file again is the same document, and another of its name is numbered."""
        collection = await self.db.run(collections.get_changeable, user, collection_id)
        if collection.folder:
            raise Conflict(_("This collection follows a folder: add and remove its files there."))
        name = clean_uploaded_name(name)
        try:
            check_kind_and_size(name, len(content))
            digest = await asyncio.to_thread(hashlib.sha256, name.encode() + content)
            row = DocumentRow(collection_id=collection_id, name=name, size=len(content), version=digest.hexdigest())
            row = await self.db.run(documents.add, row, content)
        except (Invalid, TooLarge) as error:
            raise type(error)(f"{name}: {error}") from None
        self.changes.notify()
        return row

    async def wait_until_found(self, document: DocumentRow) -> DocumentRow:
        """Returns the document once a search can find it, or raises why it has failed."""
        while True:
            changed = self.changes.next()
            document = await self.db.run(documents.get, document.collection_id, document.id)
            if document.status == "failed":
                raise Invalid(f"{document.name}: {document.problem}")
            if document.status not in indexing.UNFINISHED:
                return document
            await self.changes.until(changed, POLL_SECONDS)

    async def remove_document(self, user: User, collection_id: str, document_id: str) -> None:
        """Removes a document. Of a folder's, only one that failed can go, and it is then tried again."""
        collection = await self.db.run(collections.get_changeable, user, collection_id)
        document = await self.db.run(documents.get, collection_id, document_id)
        if collection.folder and document.status != "failed":
            raise Conflict(_("This collection follows a folder: add and remove its files there."))
        await self.db.run(documents.remove, collection_id, document_id)

    async def get_file(self, user: User, collection_id: str, document_id: str) -> File:
        await self.db.run(collections.get_visible, user, collection_id)
        document = await self.db.run(documents.get, collection_id, document_id)
        media_type = mimetypes.guess_type(document.name)[0] or "application/octet-stream"
        content = await self.db.run(documents.read_content, document_id)
        return File(clean_uploaded_name(document.name), media_type, content)

    async def open_passage(self, user: User, passage_id: str) -> CitedPage:
        return await self.db.run(passages.read_cited_page, user, passage_id)

    async def _describe(self, user: User, rows: list[CollectionRow]) -> list[Collection]:
        counts = await self.db.run(documents.count_by_status, [row.id for row in rows])
        owners = await self.db.run(collections.read_owner_names)
        return [_as_seen_by(user, row, owners.get(row.id, ""), counts[row.id]) for row in rows]


def _as_seen_by(user: User, row: CollectionRow, owner: str, counts: Counter[str]) -> Collection:
    """Leaves out the server's paths for those who cannot change the collection."""
    can_change = collections.may_change(row, user)
    return Collection(
        id=row.id,
        name=row.name,
        owner=owner,
        groups=row.groups,
        folder=row.folder if can_change else None,
        problem=row.problem if can_change else "",
        counts={status: counts[status] for status in ("waiting", "indexing", "ready", "failed")},
        can_change=can_change,
    )


def _clean_name(name: str) -> str:
    name = " ".join(as_storable(name).split())
    if not name or len(name) > MAX_NAME_LENGTH:
        raise Invalid(_("Give the collection a name of up to %(n)d characters.", n=MAX_NAME_LENGTH))
    return name


def _clean_groups(groups: list[str] | None) -> list[str] | None:
    if groups is None:
        return None
    names = sorted(tidy_names(groups))
    if len(names) > MAX_GROUPS or any(len(name) > MAX_NAME_LENGTH for name in names):
        raise Invalid(_("A collection can go to 100 groups, each with a name of up to 100 characters."))
    return names
