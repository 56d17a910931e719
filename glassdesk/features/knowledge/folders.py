"""Keeps a collection in step with a folder on the server. It only ever reads the folder."""

import asyncio
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glassdesk.core.cleaning import as_storable
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Forbidden, Invalid, NotFound, StorageError, TooLarge
from glassdesk.core.i18n import _, using_language
from glassdesk.core.uploads import check_kind_and_size
from glassdesk.core.users import User
from glassdesk.features.knowledge.queries import collections, documents
from glassdesk.store.db.database import Database
from glassdesk.store.tables.knowledge import CollectionRow, DocumentRow

POLL_SECONDS = 10
# Hidden files, Office's locks and Windows's own files are no documents.
_IGNORED = (".", "~$", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Folders:
    db: Database
    data_dir: Path
    changes: Signal
    added: Signal

    def check(self, user: User, given: str) -> str:
        """Returns the folder's real path, and refuses one that this user cannot give to a collection."""
        if user.disabled or not user.is_admin:
            raise Forbidden(_("Only an admin's collection can follow a folder."))
        # Unlike Path.is_dir, this raises nothing for a path that is too long or barred.
        if not Path(given).is_absolute() or not os.path.isdir(given):  # noqa: PTH112
            raise Invalid(_("There is no folder %(folder)s on the server: give its whole path.", folder=given[:300]))
        folder = Path(given).resolve()
        if self.data_dir.resolve().is_relative_to(folder):
            raise Invalid(_("That folder holds Glassdesk's own data and keys: choose one with documents alone."))
        return str(folder)

    async def keep_in_step(self) -> None:
        while True:
            added = self.added.next()
            with suppress(StorageError):
                await self.catch_up()
            await self.added.until(added, POLL_SECONDS)

    async def catch_up(self) -> None:
        """Looks at each folder once. One that cannot be read keeps its documents, and its collection says why."""
        for collection, owner in await self.db.run(collections.list_with_folders):
            problem = ""
            with using_language(owner.language):
                try:
                    await self._follow(collection, owner)
                except (Forbidden, Invalid, NotFound, TooLarge) as error:
                    problem = str(error)
            if problem != collection.problem:
                await self.db.run(collections.note_problem, collection.id, problem)

    async def _follow(self, collection: CollectionRow, owner: User) -> None:
        folder = Path(await asyncio.to_thread(self.check, owner, collection.folder or ""))
        stored = await self.db.run(documents.read_versions, collection.id)
        present = await asyncio.to_thread(_list_files, folder)
        for document_id, name_and_version in stored.items():
            if name_and_version not in present:
                await self.db.run(documents.remove, collection.id, document_id)
        for name, version in sorted(present.keys() - stored.values()):
            document = DocumentRow(collection_id=collection.id, name=name, version=version, size=0)
            content = b""
            try:
                content = await asyncio.to_thread(_read_file, present[name, version])
            except (Invalid, TooLarge) as error:
                document.status = "failed"
                document.problem = str(error)
            document.size = len(content)
            await self.db.run(documents.add, document, content)
            self.changes.notify()


def _list_files(folder: Path) -> dict[tuple[str, str], Path]:
    """Returns each file by its name and version, also those of subfolders. It follows no link."""
    found: dict[tuple[str, str], Path] = {}
    folders = [folder]
    try:
        while folders:
            for path in folders.pop().iterdir():
                if path.name.startswith(_IGNORED):
                    continue
                facts = path.lstat()
                if stat.S_ISDIR(facts.st_mode):
                    folders.append(path)
                    continue
                name = as_storable(path.relative_to(folder).as_posix())
                found[name, f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {name}"] = path
                if len(found) > documents.MAX_DOCUMENTS:
                    limit = documents.MAX_DOCUMENTS
                    raise TooLarge(_("A collection takes %(n)d documents: put the rest in another.", n=limit))
    except OSError as error:
        raise _cannot_read(error) from None
    return found


def _read_file(path: Path) -> bytes:
    try:
        facts = path.lstat()
        if not stat.S_ISREG(facts.st_mode):
            raise Invalid(_("It is a link or a device, and only plain files are read: put a copy in the folder."))
        check_kind_and_size(path.name, facts.st_size)
        return path.read_bytes()
    except OSError as error:
        raise _cannot_read(error) from None


def _cannot_read(error: OSError) -> Invalid:
    path = as_storable(str(error.filename))
    return Invalid(_("%(path)s cannot be read (%(cause)s).", path=path, cause=error.strerror))
