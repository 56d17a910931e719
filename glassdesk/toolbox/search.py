"""Finds tools by meaning and by words. docs/search.md has the figures."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from cachetools import LRUCache

from glassdesk.core.arguments import leaves, properties_of
from glassdesk.core.concurrency import stop
from glassdesk.core.tools import Tool
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.embeddings import Embeddings
from glassdesk.inference.lexical import Scores, WordIndex, fragments, is_english
from glassdesk.store import vectors
from glassdesk.store.db.database import Database

# Beside a cosine, which counts 1. Fragments find a word inside a name such as "airquality".
WEIGHT_OF_WORDS, WEIGHT_OF_FRAGMENTS = 0.09, 0.07
# Of the cosine, for an English query where there is a model for English too.
ENGLISH_SHARE = 0.75
BATCH = 16
MAX_QUERY_LENGTH = 1000

_BETWEEN_WORDS = re.compile(r"[_./-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass
class _Index:
    """Of one set of tools. Most users share theirs."""

    gists: list[str]
    words: WordIndex
    fragments: WordIndex
    vectors: dict[Embeddings, Vectors] = field(default_factory=dict)
    embedding: asyncio.Task[None] | None = None


class ToolSearch:
    def __init__(self, db: Database, embeddings: Embeddings, english: Embeddings | None) -> None:
        self._db, self.embeddings, self._english = db, embeddings, english
        self._models = [embeddings, *filter(None, [english])]
        self._indexes: LRUCache[tuple[tuple[str, ...], ...], _Index] = LRUCache(16)
        self._known: dict[str, dict[str, bytes]] | None = None  # by model and digest
        self._one_index_at_a_time = asyncio.Lock()
        self._embedding: set[asyncio.Task[None]] = set()

    async def best(self, tools: Sequence[Tool], query: str, patience: float) -> list[Tool]:
        """Best first. If the tools are not embedded within `patience` seconds, only those whose words match."""
        index, query = await self._index_of(tools), query[:MAX_QUERY_LENGTH]
        by_words = index.words.scores(query)
        scores = WEIGHT_OF_WORDS * by_words + WEIGHT_OF_FRAGMENTS * index.fragments.scores(query)
        by_meaning = None
        await asyncio.wait([self._embed_soon(index)], timeout=patience)
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                by_meaning = await self._by_meaning(index, query)
        if by_meaning is None:
            return [tools[place] for place in np.argsort(-scores, kind="stable") if by_words[place] > 0]
        return [tools[place] for place in np.argsort(-scores - by_meaning, kind="stable")]

    async def prepare(self, tools: Sequence[Tool]) -> None:
        """Also loads the models, which stored vectors would not."""
        for model in self._models:
            model.load()
        await asyncio.wait([self._embed_soon(await self._index_of(tools))])

    async def close(self) -> None:
        await stop(*self._embedding)
        for model in self._models:
            await model.close()

    async def _by_meaning(self, index: _Index, query: str) -> Scores | None:
        async def cosines(model: Embeddings | None) -> Scores | None:
            if model is None or model not in index.vectors or (asked := await model.of([query])) is None:
                return None
            if asked.shape[1] != index.vectors[model].shape[1]:
                self._discard_vectors_of(model)
                return None
            # Not with @, whose threads would fight the model's for the cores.
            return np.asarray(np.einsum("td,d->t", index.vectors[model], asked[0]))

        second = self._english if is_english(query) else None
        general, english = await asyncio.gather(cosines(self.embeddings), cosines(second))
        return general if general is None or english is None else general + ENGLISH_SHARE * (english - general)

    async def _index_of(self, tools: Sequence[Tool]) -> _Index:
        def build() -> _Index:
            texts = list(map(_all_words_of, tools))
            return _Index(list(map(_gist_of, tools)), WordIndex(texts), WordIndex(texts, fragments))

        key = tuple((tool.server, tool.name, tool.description, tool.definition) for tool in tools)
        if (index := self._indexes.get(key)) is None:
            index = self._indexes[key] = await asyncio.to_thread(build)
        return index

    def _embed_soon(self, index: _Index) -> asyncio.Task[None]:
        """It goes on if the caller gives up, and begins again if a model failed."""
        if index.embedding is None or (index.embedding.done() and len(index.vectors) < len(self._models)):
            self._embedding.add(task := asyncio.create_task(self._embed(index)))
            task.add_done_callback(self._embedding.discard)
            index.embedding = task
        return index.embedding

    async def _embed(self, index: _Index) -> None:
        async with self._one_index_at_a_time:
            if self._known is None:
                self._known = await self._db.run(vectors.of_models, [model.identity for model in self._models])
            lacking = [model for model in self._models if index.gists and model not in index.vectors]
            await asyncio.gather(*(self._embed_with(model, index, self._known[model.identity]) for model in lacking))

    async def _embed_with(self, model: Embeddings, index: _Index, known: dict[str, bytes]) -> None:
        if await self._add_missing(model, {_digest(text): text for text in index.gists}, known):
            rows = [np.frombuffer(known.get(_digest(text), b""), np.float32) for text in index.gists]
            if len({len(row) for row in rows}) == 1:
                index.vectors[model] = np.stack(rows)
            else:
                self._discard_vectors_of(model)

    def _discard_vectors_of(self, model: Embeddings) -> None:
        """A service has put another model behind the same name. The next search embeds the tools anew."""
        (self._known or {}).get(model.identity, {}).clear()
        for index in self._indexes.values():
            index.vectors.pop(model, None)

    async def _add_missing(self, model: Embeddings, texts: dict[str, str], known: dict[str, bytes]) -> bool:
        # Texts of like length waste the least on padding.
        missing = sorted(texts.keys() - known.keys(), key=lambda digest: len(texts[digest]))
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            if (found := await model.of([texts[digest] for digest in batch])) is None:
                return False
            new = {digest: vector.tobytes() for digest, vector in zip(batch, found, strict=True)}
            await self._db.run(vectors.add, model.identity, new)
            known |= new
        return True


def _gist_of(tool: Tool) -> str:
    """Short, since a vector blurs as its text grows."""
    arguments = "; ".join(f"{name}: {description[:100]}" for name, description, _choices in _arguments_of(tool))
    return f"{_words(tool.name)}: {' '.join(tool.description.split())[:300]} {arguments[:500]}"


def _all_words_of(tool: Tool) -> str:
    """The name counts twice."""
    arguments = " ".join(f"{name} {description[:300]} {choices}" for name, description, choices in _arguments_of(tool))
    return f"{_words(tool.name)} {_words(tool.name)} {tool.server} {tool.description[:1000]} {arguments[:4000]}"


def _arguments_of(tool: Tool) -> list[tuple[str, str, str]]:
    return [
        (_words(name), str(schema.get("description", "")), " ".join(map(str, leaves(schema.get("enum", [])))))
        for name, schema in properties_of(tool.schema).items()
        if isinstance(schema, dict)
    ]


def _words(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).lower()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
