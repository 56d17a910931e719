"""Each user's long-term memory: facts that reach all their chats."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from glassdesk.core.cleaning import storable
from glassdesk.core.errors import Invalid, StorageError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.memories import queries
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.embeddings import PATIENCE_SECONDS, Embeddings
from glassdesk.inference.lexical import Scores, WordIndex
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import MemoryRow

MAX_LENGTH = 2000
WEIGHT_OF_WORDS = 0.15
BATCH = 32


@dataclass(frozen=True)
class Memories:
    db: Database
    embeddings: Embeddings

    @property
    def caveat(self) -> str:
        """Says why a search went by words alone, or is empty if it did not."""
        return self.embeddings.caveat

    async def load_embeddings(self) -> None:
        """Loads the embedding model before anyone waits for it, if there are any memories to search."""
        with suppress(StorageError):
            if await self.db.run(queries.any_exist):
                self.embeddings.load()

    async def all(self, user: User) -> list[MemoryRow]:
        return await self.db.run(queries.listing, user.id)

    async def add(self, user: User, text: str, replaces: str | None = None) -> tuple[MemoryRow, list[str]]:
        """Returns the memory, and the texts that it replaced. Only one whose text is `replaces` gives way."""
        text = _checked(text)
        self.embeddings.load()
        return await self.db.run(queries.add, user.id, text, replaces)

    async def edit(self, user: User, memory_id: str, text: str) -> MemoryRow:
        return await self.db.run(queries.edit, user.id, memory_id, _checked(text))

    async def remove(self, user: User, memory_id: str) -> None:
        await self.db.run(queries.remove, user.id, memory_id)

    async def search(self, user: User, query: str) -> list[MemoryRow]:
        """Best first. By words alone, only those that match."""
        rows = await self.all(user)
        scores = await self._scores(rows, query)
        return [rows[place] for place in np.argsort(-scores, kind="stable") if scores[place] > 0]

    async def find_best(self, user: User, query: str, count: int) -> list[MemoryRow]:
        """Where too few match, the newest fill up."""
        if len(rows := await self.all(user)) <= count:
            return rows  # with no need of the model
        return [rows[place] for place in np.argsort(-await self._scores(rows, query), kind="stable")[:count]]

    async def _scores(self, rows: Sequence[MemoryRow], query: str) -> Scores:
        scores = await asyncio.to_thread(lambda: WordIndex([row.text for row in rows]).scores(query))
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                asked = await self.embeddings.of([query]) if rows else None
                if asked is not None and (cosines := await self._cosines(rows, asked[0])):
                    return np.asarray(1 + np.array(cosines) + WEIGHT_OF_WORDS * scores, np.float32)
        return scores

    async def _cosines(self, rows: Sequence[MemoryRow], asked: Vectors) -> list[float] | None:
        """First embeds those that are new, edited, or from another model. None if that fails."""
        model = self.embeddings.identity
        known = await self.db.run(queries.cosines, rows[0].user_id, model, asked.tobytes())
        stale = [row for row in rows if row.id not in known]
        for start in range(0, len(stale), BATCH):
            batch = stale[start : start + BATCH]
            if (vectors := await self.embeddings.of([row.text for row in batch])) is None:
                return None
            made = list(zip(batch, vectors, strict=True))
            await self.db.run(queries.keep_vectors, model, [(row, vector.tobytes()) for row, vector in made])
            known |= {row.id: float(vector @ asked) for row, vector in made}
        return [known[row.id] for row in rows]


def _checked(text: str) -> str:
    if not any(map(str.isalnum, text := " ".join(storable(text).split()))):
        raise Invalid(_("The memory is empty: write something first."))
    if len(text) > MAX_LENGTH:
        raise TooLarge(_("A memory takes at most %(n)d characters: shorten it, or split it.", n=MAX_LENGTH))
    return text
