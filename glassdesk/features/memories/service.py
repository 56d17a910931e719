"""Keeps and searches each user's long-term memory: the facts that reach all their chats."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Invalid, StorageError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import Author, User
from glassdesk.features.memories import queries
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.embeddings import PATIENCE_SECONDS, Embeddings
from glassdesk.inference.lexical import WordIndex
from glassdesk.inference.ranking import Scores, best_first, blend
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import MemoryRow

MAX_LENGTH = 2000
EMBEDDED_AT_ONCE = 32


@dataclass(frozen=True)
class Memories:
    db: Database
    embeddings: Embeddings

    async def caveat_for(self, author: Author) -> str:
        """Says why a search went by words alone, or is empty if it did not."""
        return await self.embeddings.caveat_for(author)

    async def load_embeddings(self) -> None:
        """Loads the embedding model before anyone waits for it, if there are any memories to search."""
        with suppress(StorageError):
            if await self.db.run(queries.any_exist):
                self.embeddings.load()

    async def all(self, user: User) -> list[MemoryRow]:
        return await self.db.run(queries.list_all, user.id)

    async def add(self, user: User, text: str, replaces: str | None = None) -> tuple[MemoryRow, list[str]]:
        """Adds a memory, and returns it with the texts that it replaced. Only the text `replaces` gives way."""
        text = _clean_text(text)
        self.embeddings.load()
        return await self.db.run(queries.add, user.id, text, replaces)

    async def edit(self, user: User, memory_id: str, text: str) -> MemoryRow:
        return await self.db.run(queries.edit, user.id, memory_id, _clean_text(text))

    async def remove(self, user: User, memory_id: str) -> None:
        await self.db.run(queries.remove, user.id, memory_id)

    async def search(self, author: Author, query: str) -> list[MemoryRow]:
        """Returns the memories with the best match first. A search by words alone leaves out those with no match."""
        rows = await self.db.run(queries.list_all, author.user_id)
        scores = await self._score(rows, query, author)
        return [rows[place] for place in best_first(scores)]

    async def find_best(self, author: Author, query: str, count: int) -> list[MemoryRow]:
        """Returns the `count` best matches. Where too few match, the newest fill up."""
        rows = await self.db.run(queries.list_all, author.user_id)
        if len(rows) <= count:
            return rows  # This spares loading the embedding model.
        scores = await self._score(rows, query, author)
        return [rows[place] for place in np.argsort(-scores, kind="stable")[:count]]

    async def _score(self, rows: Sequence[MemoryRow], query: str, author: Author) -> Scores:
        """Scores by meaning and words, or by words alone if the embedding model fails or is slow."""
        by_words = await asyncio.to_thread(lambda: WordIndex([row.text for row in rows]).scores(query))
        if not rows:
            return by_words
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                asked = await self.embeddings.of([query], author)
                if asked is None:
                    return by_words
                cosines = await self._compute_cosines(rows, asked[0], author)
                if cosines:
                    return blend(np.array(cosines, np.float32), by_words)
        return by_words

    async def _compute_cosines(self, rows: Sequence[MemoryRow], asked: Vectors, author: Author) -> list[float] | None:
        """Returns each memory's cosine with `asked`, or None if embedding fails.

        It first embeds the memories that are new or edited, or whose vector is from another model.
        """
        model = self.embeddings.identity
        known = await self.db.run(queries.read_cosines, rows[0].user_id, model, asked.tobytes())
        stale = [row for row in rows if row.id not in known]
        for start in range(0, len(stale), EMBEDDED_AT_ONCE):
            batch = stale[start : start + EMBEDDED_AT_ONCE]
            vectors = await self.embeddings.of([row.text for row in batch], author)
            if vectors is None:
                return None
            made = list(zip(batch, vectors, strict=True))
            await self.db.run(queries.store_vectors, model, [(row, vector.tobytes()) for row, vector in made])
            known |= {row.id: float(vector @ asked) for row, vector in made}
        return [known[row.id] for row in rows]


def _clean_text(text: str) -> str:
    """Returns the text on one line, and refuses one that is empty or too long."""
    text = " ".join(as_storable(text).split())
    if not any(map(str.isalnum, text)):
        raise Invalid(_("The memory is empty: write something first."))
    if len(text) > MAX_LENGTH:
        raise TooLarge(_("A memory takes at most %(n)d characters: shorten it, or split it.", n=MAX_LENGTH))
    return text
