"""Keeps each user's ratings, and gives admins those that were sent to them."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.evals.cases import EvalCase, write_case
from glassdesk.features.memories import queries as memories
from glassdesk.features.ratings import queries
from glassdesk.features.ratings.excerpts import Excerpt, make_excerpt
from glassdesk.features.sharing.queries import find_readers_of_memories
from glassdesk.features.sharing.redaction import learn_secrets
from glassdesk.runtime.chats import is_chat
from glassdesk.store import masks, records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.ratings import RatingRow
from glassdesk.text.masking.masker import Masker

MAX_COMMENT = 2000

Verdict = Literal["good", "bad"]


class Rating(BaseModel):
    run_id: str
    user: str
    verdict: Verdict
    comment: str
    at: datetime
    sent: Excerpt | None  # This is all that admins read of the chat. They do not see a rating without it.


@dataclass(frozen=True)
class Ratings:
    db: Database

    async def preview(self, user: User, run_id: str) -> Excerpt:
        """Returns what admins would read if the user sent this answer, with the earlier messages."""
        thread = await self._load_rateable(user, run_id)
        return await self._make_excerpt(user, thread, await self._masker_for(thread))

    async def rate(
        self, user: User, run_id: str, verdict: Verdict, comment: str, *, sends: bool, with_earlier: bool
    ) -> Rating:
        """Stores a rating in the place of any earlier one, so that rating again without sending takes that back."""
        thread = await self._load_rateable(user, run_id)
        masker = await self._masker_for(thread)
        row = RatingRow(
            run_id=run_id, is_good=verdict == "good", comment=masker.mask_text(as_storable(comment).strip())
        )
        if sends:
            excerpt = await self._make_excerpt(user, thread, masker)
            if not with_earlier:
                excerpt.before = []
            row.is_sent = True
            row.excerpt = excerpt.model_dump()
        await self.db.run(queries.put, user.id, row)
        return _as_rating(row, user.name)

    async def find(self, user: User, run_id: str) -> Rating | None:
        row = await self.db.run(queries.find, user.id, run_id)
        return _as_rating(row, user.name) if row else None

    async def get(self, user: User, run_id: str) -> Rating:
        rating = await self.find(user, run_id)
        if rating is None:
            raise NotFound(_("There is no such rating, or it has been taken back."))
        return rating

    async def remove(self, user: User, run_id: str) -> None:
        await self.db.run(queries.remove, user.id, run_id)

    async def list_verdicts(self, user: User, thread_id: str) -> dict[str, bool]:
        """Tells of each rated answer in the user's thread whether it was good, by its run's id."""
        return await self.db.run(queries.list_verdicts, user.id, thread_id)

    async def list_sent(self, verdict: Verdict | None, limit: int, offset: int) -> list[Rating]:
        is_good = None if verdict is None else verdict == "good"
        return [_as_rating(*found) for found in await self.db.run(queries.list_sent, is_good, limit, offset)]

    async def make_case(self, run_id: str, facts: list[str] | None, expects_calls: bool | None) -> str:
        """Returns the YAML of a case for a sent answer. Unless told so, it expects nothing that a bad answer did."""
        row, _name = await self.db.run(queries.get_sent, run_id)
        excerpt = Excerpt.model_validate(row.excerpt)
        if facts is None:
            facts = excerpt.facts if row.is_good else []
        if expects_calls is None:
            expects_calls = row.is_good
        facts = [fact.strip() for fact in facts if fact.strip()]
        if not facts and not expects_calls:
            raise Invalid(_("This case would pass with any answer: say what a right answer contains."))
        calls = excerpt.calls if expects_calls else None
        case = EvalCase.model_construct(before=excerpt.before, message=excerpt.message, calls=calls, facts=[*facts])
        return write_case(case)

    async def _load_rateable(self, user: User, run_id: str) -> list[RunRecord]:
        thread = await self.db.run(records.load_up_to, user.id, run_id)
        if not is_chat(thread[-1].run):
            raise Conflict(_("Only an assistant's answer can be rated."))
        if not thread[-1].run.ending:
            raise Conflict(_("This is still running: rate it once it has ended."))
        return thread

    async def _masker_for(self, thread: list[RunRecord]) -> Masker:
        return await asyncio.to_thread(learn_secrets, await self.db.run(masks.get_masker), thread, self.db.vault)

    async def _make_excerpt(self, user: User, thread: list[RunRecord], masker: Masker) -> Excerpt:
        saved = [row.text for row in await self.db.run(memories.list_all, user.id)]
        readers = await self.db.run(find_readers_of_memories, [record.run.id for record in thread])
        return await asyncio.to_thread(make_excerpt, thread, masker, saved, readers)


def _as_rating(row: RatingRow, user_name: str) -> Rating:
    return Rating(
        run_id=row.run_id,
        user=user_name,
        verdict="good" if row.is_good else "bad",
        comment=row.comment,
        at=row.rated_at,
        sent=Excerpt.model_validate(row.excerpt) if row.is_sent else None,
    )
