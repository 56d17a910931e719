"""Scores every passage of some collections in a few milliseconds, from arrays that are kept in memory.

Each collection has arrays of its own. So one that the user may not search adds nothing, not even a count of words.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import numpy as np
import simsimd
from cachetools import LRUCache
from numpy.typing import NDArray

from glassdesk.features.knowledge.queries import passages
from glassdesk.features.knowledge.queries.passages import Indexed
from glassdesk.features.knowledge.terms import Hashes
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.ranking import K1, B, Scores, scale_to_one
from glassdesk.store.db.database import Database

# After a change, only the segments that it touches are built again.
PASSAGES_IN_SEGMENT = 10_000
MAX_PASSAGES_IN_MEMORY = 1_000_000

RoughVectors = NDArray[np.int8]


def roughen(vectors: Vectors) -> RoughVectors:
    """Rounds each vector to 8 bits a number. That changes its length, but hardly its direction."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * 127 / largest), np.int8)


class Segment:
    """A segment indexes the passages of a few whole documents."""

    def __init__(self, documents: Sequence[Indexed], rows: Sequence[tuple[str, bytes, bytes | None]]) -> None:
        self.documents = frozenset(documents)
        self.ids = [id for id, _terms, _vector in rows]
        self.lengths = np.array([len(terms) // 4 for _id, terms, _vector in rows], np.int32)
        terms = np.frombuffer(b"".join(terms for _id, terms, _vector in rows), np.uint32)
        places = np.repeat(np.arange(len(rows), dtype=np.uint64), self.lengths)
        pairs, counts = np.unique(terms.astype(np.uint64) << 32 | places, return_counts=True)
        # These three run in parallel, sorted by term: a term, a passage that has it, and how often.
        self._terms = (pairs >> 32).astype(np.uint32)
        self._places = pairs.astype(np.uint32)
        self._counts = counts.astype(np.uint16)

        vectors = [vector or b"" for _id, _terms, vector in rows]
        self.has_vectors = all(document.has_vectors for document in documents)
        self.widths = set(map(len, vectors))
        self._vectors = np.frombuffer(b"".join(vectors), np.int8)

    def find(self, terms: Hashes) -> list[tuple[NDArray[np.uint32], NDArray[np.uint16]]]:
        """Returns for each term the places of the passages that have it, and how often each does."""
        spans = zip(self._terms.searchsorted(terms), self._terms.searchsorted(terms, "right"), strict=True)
        return [(self._places[start:end], self._counts[start:end]) for start, end in spans]

    def compute_cosines(self, asked: RoughVectors) -> Scores:
        distances = simsimd.cdist(asked[None], self._vectors.reshape(-1, len(asked)), metric="cosine")
        cosines: Scores = 1 - np.asarray(distances, np.float32)[0]
        return cosines


def score_by_words(segments: Sequence[Segment], terms: Hashes) -> tuple[Scores, Scores]:
    """Returns each passage's scaled BM25, and the share of the query's terms that it has. Rare terms count more."""
    lengths = np.concatenate([segment.lengths for segment in segments])
    starts = np.cumsum([0] + [len(segment.ids) for segment in segments[:-1]])
    saturation = (K1 * (1 - B + B * lengths / max(lengths.mean(), 1))).astype(np.float32)
    bm25 = np.zeros(len(lengths), np.float32)
    covered = np.zeros(len(lengths), np.float32)
    total_rarity = 1e-9
    for found in zip(*(segment.find(terms) for segment in segments), strict=True):
        places = np.concatenate([start + within for start, (within, _counts) in zip(starts, found, strict=True)])
        counts = np.concatenate([counts for _within, counts in found])
        rarity = float(np.log1p((len(lengths) - len(places) + 0.5) / (len(places) + 0.5)))
        bm25[places] += rarity * (counts / (counts + saturation[places]))
        covered[places] += rarity
        total_rarity += rarity
    return scale_to_one(bm25), covered / total_rarity


def find_id(segments: Sequence[Segment], place: int) -> str:
    for segment in segments:
        if place < len(segment.ids):
            return segment.ids[place]
        place -= len(segment.ids)
    raise IndexError(place)


@dataclass(frozen=True)
class _Built:
    revision: str = ""
    segments: list[Segment] = field(default_factory=list)

    def count_passages(self) -> int:
        """Returns its size in the cache. An empty collection counts as one, so that it is dropped in time too."""
        return sum(len(segment.ids) for segment in self.segments) + 1


class Index:
    def __init__(self, db: Database, model: str) -> None:
        self._db = db
        self._model = model
        self._built: LRUCache[str, _Built] = LRUCache(MAX_PASSAGES_IN_MEMORY, _Built.count_passages)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def segments_of(self, collection_id: str, revision: str) -> list[Segment]:
        """Returns the collection's segments, as of this revision or a later moment."""
        async with self._locks.setdefault(collection_id, asyncio.Lock()):
            built = self._built.get(collection_id, _Built())
            if built.revision != revision:
                built = _Built(revision, await self._update(collection_id, built.segments))
                self._built[collection_id] = built
            return built.segments

    def forget(self, collection_id: str) -> None:
        self._built.pop(collection_id, None)

    async def _update(self, collection_id: str, earlier: list[Segment]) -> list[Segment]:
        documents = await self._db.run(passages.list_indexed, collection_id, self._model)
        present = set(documents)
        segments = [each for each in earlier if len(each.ids) >= PASSAGES_IN_SEGMENT and each.documents <= present]
        kept = {document for segment in segments for document in segment.documents}
        for group in _group([document for document in documents if document not in kept]):
            rows = await self._db.run(passages.read_for_index, [document.id for document in group])
            if rows:
                segments.append(await asyncio.to_thread(Segment, group, rows))
        return segments


def _group(documents: list[Indexed]) -> Iterator[list[Indexed]]:
    group = []
    size = 0
    for document in documents:
        group.append(document)
        size += document.passages
        if size >= PASSAGES_IN_SEGMENT:
            yield group
            group = []
            size = 0
    if group:
        yield group
