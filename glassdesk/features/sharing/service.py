"""Lets an owner share a chat and withdraw it, and lets its readers read and copy it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import Audience, User
from glassdesk.features.sharing import copying, queries
from glassdesk.features.sharing.attachments import SecretCheck, find_opened, list_opening_steps
from glassdesk.features.sharing.queries import ListedChat, Reader
from glassdesk.features.sharing.redaction import find_withheld_steps, learn_secrets, redact
from glassdesk.features.sharing.shared_chat import SharedChat
from glassdesk.runtime.accounts import clean_group_name
from glassdesk.store import files, masks, records, shares, threads
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import ThreadRow
from glassdesk.store.tables.shares import ShareRow
from glassdesk.text.masking.masker import Masker
from glassdesk.text.name_lists import tidy_names

MAX_LISTED = 1000


@dataclass(frozen=True)
class Draft:
    """A draft is what a share would hold if it were made now."""

    contents: ShareRow
    held_back: list[str]  # These name the uploads that may hold a secret.


def make_audience(users: Iterable[str], groups: Iterable[str]) -> Audience:
    """Tidies the names as they were typed, and leaves out the empty ones."""
    return Audience(sorted(tidy_names(users)), sorted(map(clean_group_name, tidy_names(groups))))


def describe_end(share: ShareRow) -> str:
    """Returns a value that differs between two shares of a chat if one holds more than the other."""
    return f"{share.run_ids[-1]}/{share.open_run_id or ''}"


@dataclass(frozen=True)
class Sharing:
    db: Database
    secret_check: SecretCheck

    async def draft(self, owner: User, thread_id: str) -> Draft:
        thread = await self.db.run(threads.get_owned, owner.id, thread_id)
        runs = await self.db.run(records.load_thread, owner.id, thread_id)
        ended = [record for record in runs if record.run.ending]
        masker = await self._masker_for(runs)
        readers_of_memories = await self.db.run(queries.find_readers_of_memories, [each.run.id for each in ended])
        contents = ShareRow(
            thread_id=thread_id,
            title=await asyncio.to_thread(_mask_title, thread.title, runs[0].messages[0].text, masker),
            run_ids=[record.run.id for record in runs],
            open_run_id=next((record.run.id for record in runs if not record.run.ending), None),
            withheld_step_ids=await asyncio.to_thread(find_withheld_steps, ended, readers_of_memories),
            upload_ids=[],
        )
        uploads = await self.db.run(files.list_uploads, owner.id)
        opening = [step for step in list_opening_steps(ended) if step.id not in contents.withheld_step_ids]
        opened = [find_opened(step, uploads) for step in opening]
        held_back = []
        for upload in {upload.id: upload for upload in opened if upload}.values():
            if await self.secret_check.may_hold_secret(owner, upload, masker):
                held_back.append(upload.name)
            else:
                contents.upload_ids.append(upload.id)
        return Draft(contents, held_back)

    async def add_readers(self, owner: User, thread_id: str, audience: Audience, seen_end: str) -> None:
        """Shares the chat as it is now, if it still ends where the owner saw it end."""
        draft = await self.draft(owner, thread_id)
        if not audience.users and not audience.groups:
            raise Invalid(_("Name a user or a group."))
        if describe_end(draft.contents) != seen_end:
            raise Conflict(_("The chat has gone on since this page was loaded: reload it to see what would be shared."))
        await self.db.run(queries.add, owner.id, draft.contents, audience)

    async def set_readers(self, owner: User, thread_id: str, audience: Audience) -> None:
        draft = await self.draft(owner, thread_id)
        await self.db.run(queries.replace, owner.id, draft.contents, audience)

    async def withdraw(self, owner: User, thread_id: str, audience: Audience) -> None:
        await self.db.run(queries.withdraw, owner.id, thread_id, audience)

    async def list_readers(self, owner: User, thread_id: str) -> list[Reader]:
        return await self.db.run(queries.list_readers, owner.id, thread_id)

    async def list_shared_with(self, user: User, limit: int = MAX_LISTED, offset: int = 0) -> list[ListedChat]:
        return await self.db.run(queries.list_shared_with, user, limit, offset)

    async def list_shared_by(self, owner: User) -> list[ThreadRow]:
        return await self.db.run(queries.list_shared_by, owner.id, MAX_LISTED)

    async def is_reader(self, user: User, thread_id: str) -> bool:
        """Tells whether this is someone else's chat, and is shared with the user."""
        share = await self.db.run(shares.find, user, thread_id)
        return share is not None and not await self.db.run(queries.is_owner, user.id, thread_id)

    async def read(self, user: User, thread_id: str) -> SharedChat:
        """Returns a chat as it is shared with the user. Its owner gets it as it would be shared now."""
        if await self.db.run(queries.is_owner, user.id, thread_id):
            draft = await self.draft(user, thread_id)
            return await self.open(draft.contents)
        share = await self.db.run(shares.find, user, thread_id)
        if share is None:
            raise NotFound(_("This chat does not exist, or is not shared with you."))
        return await self.open(share)

    async def open(self, share: ShareRow) -> SharedChat:
        owner, runs = await self.db.run(queries.load_shared, share)
        masker = await self._masker_for(runs)
        redacted = await asyncio.to_thread(redact, runs, share.withheld_step_ids, masker, share.open_run_id)
        uploads = [each for each in await self.db.run(files.list_uploads, owner.id) if each.id in share.upload_ids]
        return SharedChat(share.thread_id, share.title, owner, share.created_at, redacted, uploads)

    async def find_for_export(self, user: User, thread_id: str) -> tuple[str, list[RunRecord]] | None:
        """Returns the title and the runs of another user's chat, if it is shared with this one."""
        if not await self.is_reader(user, thread_id):
            return None
        chat = await self.read(user, thread_id)
        return chat.title, chat.records

    async def copy(self, user: User, thread_id: str) -> str:
        """Makes the user a chat of their own from one that they can read, and returns its id."""
        chat = await self.read(user, thread_id)
        return await self.db.run_once(copying.store_copy, user, chat)  # It changes `chat`, so it cannot be repeated.

    async def _masker_for(self, runs: list[RunRecord]) -> Masker:
        return await asyncio.to_thread(learn_secrets, await self.db.run(masks.get_masker), runs, self.db.vault)


def _mask_title(title: str, first_message: str, masker: Masker) -> str:
    """Masks a title. One that was cut from the first message is cut again, since the cut may have split a secret."""
    if title == threads.as_title(first_message):
        return threads.as_title(masker.mask_text(first_message))
    return masker.mask_text(title)
