"""Finds tools by meaning and by words. docs/search.md has the figures."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from cachetools import LRUCache

from glassdesk.core.arguments import find_leaves, properties_of
from glassdesk.core.concurrency import stop
from glassdesk.core.tools import Tool
from glassdesk.core.users import Author
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.embeddings import Embeddings
from glassdesk.inference.lexical import WordIndex, fragments_of, is_english
from glassdesk.inference.ranking import Scores, best_first, blend
from glassdesk.store import vectors
from glassdesk.store.db.database import Database

# These weights are relative to the cosine, which counts 1. Fragments find a word inside a name such as "airquality".
WEIGHT_OF_WORDS = 0.09
WEIGHT_OF_FRAGMENTS = 0.07
# If there is a model for English too, it gives this share of an English query's cosine.
ENGLISH_SHARE = 0.75
BATCH_SIZE = 16
MAX_QUERY_LENGTH = 1000

_BETWEEN_WORDS = re.compile(r"[_./-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass
class _Index:
    """An index covers one set of tools. Most users have the same set, and so share an index."""

    gists: list[str]
    words: WordIndex
    fragments: WordIndex
    vectors: dict[Embeddings, Vectors] = field(default_factory=dict)
    embedding_task: asyncio.Task[None] | None = None


class ToolSearch:
    def __init__(self, db: Database, embeddings: Embeddings, english: Embeddings | None) -> None:
        self._db = db
        self.embeddings = embeddings
        self._english = english
        self._models = [embeddings]
        if english:
            self._models.append(english)
        self._indexes: LRUCache[tuple[tuple[str, ...], ...], _Index] = LRUCache(16)
        self._stored_vectors: dict[str, dict[str, bytes]] | None = None  # by model and digest
        self._one_index_at_a_time = asyncio.Lock()
        self._embedding_tasks: set[asyncio.Task[None]] = set()

    async def best(self, tools: Sequence[Tool], query: str, wait_seconds: float, author: Author | None) -> list[Tool]:
        """Returns the tools with the best match first.

        If the tools are not embedded within `wait_seconds`, it returns only those whose words match.
        """
        index = await self._index_of(tools)
        query = query[:MAX_QUERY_LENGTH]
        by_words = index.words.scores(query)
        scores = WEIGHT_OF_WORDS * by_words + WEIGHT_OF_FRAGMENTS * index.fragments.scores(query)
        by_meaning = None
        await asyncio.wait([self._embed_soon(index)], timeout=wait_seconds)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_seconds):
                by_meaning = await self._score_by_meaning(index, query, author)
        if by_meaning is None:
            scores[by_words == 0] = 0
        return [tools[position] for position in best_first(blend(by_meaning, scores, weight_of_words=1))]

    async def prepare(self, tools: Sequence[Tool]) -> None:
        """Embeds the tools ahead of a search. It also loads the models, even if every vector is stored already."""
        for model in self._models:
            model.load()
        index = await self._index_of(tools)
        await asyncio.wait([self._embed_soon(index)])

    async def close(self) -> None:
        await stop(*self._embedding_tasks)
        for model in self._models:
            await model.close()

    async def _score_by_meaning(self, index: _Index, query: str, author: Author | None) -> Scores | None:
        english_model = self._english if is_english(query) else None
        general, english = await asyncio.gather(
            self._cosines(self.embeddings, index, query, author), self._cosines(english_model, index, query, author)
        )
        if general is None or english is None:
            return general
        return general + ENGLISH_SHARE * (english - general)

    async def _cosines(
        self, model: Embeddings | None, index: _Index, query: str, author: Author | None
    ) -> Scores | None:
        """Returns the cosine of the query with each tool, or None if this model cannot give them."""
        if model is None or model not in index.vectors:
            return None
        query_vectors = await model.of([query], author)
        if query_vectors is None:
            return None
        if query_vectors.shape[1] != index.vectors[model].shape[1]:
            self._discard_vectors_of(model)
            return None
        # The operator @ would start threads that compete with the model's for the cores.
        return np.asarray(np.einsum("td,d->t", index.vectors[model], query_vectors[0]))

    async def _index_of(self, tools: Sequence[Tool]) -> _Index:
        key = tuple((tool.server, tool.name, tool.description, tool.definition) for tool in tools)
        index = self._indexes.get(key)
        if index is None:
            index = await asyncio.to_thread(_build_index, tools)
            self._indexes[key] = index
        return index

    def _embed_soon(self, index: _Index) -> asyncio.Task[None]:
        """Returns the task that embeds the tools. It goes on if the caller gives up, and restarts if a model failed."""
        task = index.embedding_task
        lacks_vectors = len(index.vectors) < len(self._models)
        if task is None or (task.done() and lacks_vectors):
            task = asyncio.create_task(self._embed(index))
            self._embedding_tasks.add(task)
            task.add_done_callback(self._embedding_tasks.discard)
            index.embedding_task = task
        return task

    async def _embed(self, index: _Index) -> None:
        async with self._one_index_at_a_time:
            if self._stored_vectors is None:
                identities = [model.identity for model in self._models]
                self._stored_vectors = await self._db.run(vectors.load_for_models, identities)
            if not index.gists:
                return
            stored = self._stored_vectors
            lacking = [model for model in self._models if model not in index.vectors]
            await asyncio.gather(*(self._embed_with(model, index, stored[model.identity]) for model in lacking))

    async def _embed_with(self, model: Embeddings, index: _Index, known: dict[str, bytes]) -> None:
        texts = {_digest_of(text): text for text in index.gists}
        if not await self._add_missing(model, texts, known):
            return
        rows = [np.frombuffer(known.get(_digest_of(text), b""), np.float32) for text in index.gists]
        if len({len(row) for row in rows}) == 1:
            index.vectors[model] = np.stack(rows)
        else:
            self._discard_vectors_of(model)

    def _discard_vectors_of(self, model: Embeddings) -> None:
        """Forgets a model's vectors, so that the next search embeds the tools anew.

        Vectors of different lengths show that a service has put another model behind the same name.
        """
        if self._stored_vectors and model.identity in self._stored_vectors:
            self._stored_vectors[model.identity].clear()
        for index in self._indexes.values():
            index.vectors.pop(model, None)

    async def _add_missing(self, model: Embeddings, texts: dict[str, str], known: dict[str, bytes]) -> bool:
        """Embeds and stores the texts whose digests are not yet `known`, and says whether that worked."""
        # Texts of like length waste the least on padding.
        missing = sorted(texts.keys() - known.keys(), key=lambda digest: len(texts[digest]))
        for start in range(0, len(missing), BATCH_SIZE):
            batch = missing[start : start + BATCH_SIZE]
            found = await model.of([texts[digest] for digest in batch], author=None)
            if found is None:
                return False
            new = {digest: vector.tobytes() for digest, vector in zip(batch, found, strict=True)}
            await self._db.run(vectors.add, model.identity, new)
            known |= new
        return True


def _build_index(tools: Sequence[Tool]) -> _Index:
    texts = [_all_words_of(tool) for tool in tools]
    gists = [_gist_of(tool) for tool in tools]
    return _Index(gists, WordIndex(texts), WordIndex(texts, fragments_of))


def _gist_of(tool: Tool) -> str:
    """Returns the text that is embedded. It is short, since a vector blurs as its text grows."""
    arguments = "; ".join(f"{name}: {description[:100]}" for name, description, _choices in _arguments_of(tool))
    return f"{_as_words(tool.name)}: {' '.join(tool.description.split())[:300]} {arguments[:500]}"


def _all_words_of(tool: Tool) -> str:
    """Returns the text that is searched by words. The tool's name stands in it twice, to count more."""
    arguments = " ".join(f"{name} {description[:300]} {choices}" for name, description, choices in _arguments_of(tool))
    return f"{_as_words(tool.name)} {_as_words(tool.name)} {tool.server} {tool.description[:1000]} {arguments[:4000]}"


def _arguments_of(tool: Tool) -> list[tuple[str, str, str]]:
    """Returns the name, the description and the allowed values of each argument, all as words."""
    arguments = []
    for name, schema in properties_of(tool.schema).items():
        if isinstance(schema, dict):
            choices = " ".join(map(str, find_leaves(schema.get("enum", []))))
            arguments.append((_as_words(name), str(schema.get("description", "")), choices))
    return arguments


def _as_words(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).lower()


def _digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
