"""Searches collections by meaning and by words, and judges whether what it finds is a match at all."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.users import Author
from glassdesk.features.knowledge.index import Index, Segment, find_id, roughen, score_by_words
from glassdesk.features.knowledge.queries import collections, indexing, passages
from glassdesk.features.knowledge.queries.passages import Passage
from glassdesk.features.knowledge.terms import hash_terms
from glassdesk.inference.embedders import Vectors
from glassdesk.inference.embeddings import PATIENCE_SECONDS, Embeddings
from glassdesk.inference.ranking import Scores, best_first, blend
from glassdesk.store.db.database import Database

MAX_RESULTS = 5
# So many of the best by their rough vectors are ranked again by their exact ones.
SHORTLIST = 20

# Each model has its own range of cosines. Closeness is 0 at its cosine between these sentences, and 1 at the most.
_UNRELATED = (
    "The river freezes in January.",
    "How do I tune a violin?",
    "Add two eggs and stir until smooth.",
    "The invoice is due next week.",
    "Which planet has the most moons?",
    "He scored in the last minute of the match.",
    "这座桥建于一百年前。",
    "明日は図書館が休みです。",
)
MAX_UNRELATED_COSINE = 0.8
LOOSE_CLOSENESS = 0.12
GOOD_CLOSENESS = 0.4
# A question about the same trade is fairly close to all of its documents. So a passage that is only fairly close is a
# good match only if it leads the last of the results by this much.
FAIR_CLOSENESS = 0.25
GOOD_LEAD = 0.16
# A passage that has this share of the query's words is a good match, whatever its cosine.
GOOD_COVERAGE = 0.5


@dataclass(frozen=True)
class Found:
    passages: list[Passage] = field(default_factory=list)
    has_good_match: bool = False
    is_by_words_alone: bool = False


@dataclass(frozen=True)
class _Candidate:
    id: str
    by_words: float
    coverage: float


class PassageSearch:
    def __init__(self, db: Database, embeddings: Embeddings, ask_for_indexing: Callable[[], None]) -> None:
        self._db = db
        self._embeddings = embeddings
        self._ask_for_indexing = ask_for_indexing
        self._index = Index(db, embeddings.identity)
        self._unrelated_cosine: float | None = None

    async def find(self, collection_ids: list[str], query: str, author: Author | None) -> Found:
        """Returns the best passages of these collections, as they stand now. The caller has checked the grants."""
        revisions = await self._db.run(collections.read_revisions, collection_ids)
        by_collection = {id: await self._index.segments_of(id, revision) for id, revision in revisions.items()}
        segments = [segment for each in by_collection.values() for segment in each]
        if not segments:
            return Found()
        asked = None
        if all(segment.has_vectors for segment in segments):
            asked = await self._embed(query, author)
        if asked is not None and await self._discard_other_widths(by_collection, len(asked)):
            asked = None
        shortlist = await asyncio.to_thread(_make_shortlist, segments, query, asked)
        return await self._choose(shortlist, asked)

    async def _choose(self, shortlist: list[_Candidate], asked: Vectors | None) -> Found:
        vector = None if asked is None else asked.tobytes()
        texts, known = await self._db.run(passages.read_with_cosines, [each.id for each in shortlist], vector)
        shortlist = [each for each in shortlist if each.id in texts]
        by_words = np.array([each.by_words for each in shortlist], np.float32)
        is_good = np.array([each.coverage for each in shortlist]) >= GOOD_COVERAGE
        scores = by_words
        if asked is not None:
            cosines = np.array([known.get(each.id, 0) for each in shortlist], np.float32)
            unrelated = self._unrelated_cosine or 0
            closeness = (cosines - unrelated) / (1 - unrelated)
            is_good |= are_good_by_meaning(closeness)
            scores = blend(cosines, by_words) * (is_good | (closeness >= LOOSE_CLOSENESS))
        best = best_first(scores, MAX_RESULTS)
        return Found([texts[shortlist[place].id] for place in best], bool(is_good[best].any()), asked is None)

    async def _embed(self, query: str, author: Author | None) -> Vectors | None:
        """Returns the query's vector, or None if the model fails or is slow."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                if self._unrelated_cosine is None:
                    unrelated = await self._embeddings.of(_UNRELATED, author)
                    if unrelated is None:
                        return None
                    between = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
                    self._unrelated_cosine = min(float(between.mean()), MAX_UNRELATED_COSINE)
                vectors = await self._embeddings.of([query], author)
                if vectors is not None:
                    return np.asarray(vectors[0])
        return None

    async def _discard_other_widths(self, by_collection: dict[str, list[Segment]], width: int) -> bool:
        """Has collections embedded anew if a service has put another model behind the same name, and tells if so."""
        outdated = [id for id, segments in by_collection.items() if any(each.widths != {width} for each in segments)]
        for collection_id in outdated:
            await self._db.run(indexing.discard_vectors, collection_id)
            self._index.forget(collection_id)
            self._unrelated_cosine = None
            self._ask_for_indexing()
        return bool(outdated)


def are_good_by_meaning(closeness: Scores) -> NDArray[np.bool_]:
    last = 0.0
    if len(closeness) >= MAX_RESULTS:
        last = np.sort(closeness)[-MAX_RESULTS]
    stand_out = (closeness >= FAIR_CLOSENESS) & (closeness >= last + GOOD_LEAD)
    return stand_out | (closeness >= GOOD_CLOSENESS)


def _make_shortlist(segments: Sequence[Segment], query: str, asked: Vectors | None) -> list[_Candidate]:
    by_words, coverage = score_by_words(segments, np.unique(hash_terms(query)))
    cosines = None
    if asked is not None:
        rough = roughen(asked)
        cosines = np.concatenate([segment.compute_cosines(rough) for segment in segments])
    places = best_first(blend(cosines, by_words), SHORTLIST)
    return [_Candidate(find_id(segments, place), by_words[place], coverage[place]) for place in places]
