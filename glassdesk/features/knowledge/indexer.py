"""Reads, cuts and embeds documents in the background. The queue is the table of documents, so a restart loses none."""

import asyncio
from contextlib import suppress

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.errors import Invalid, StorageError, TooLarge
from glassdesk.core.i18n import language
from glassdesk.core.users import Author
from glassdesk.features.knowledge.index import roughen
from glassdesk.features.knowledge.queries import collections, documents, indexing
from glassdesk.inference.embeddings import Embeddings
from glassdesk.store.db.database import Database
from glassdesk.store.tables.knowledge import DocumentRow
from glassdesk.toolbox.jobs.runner import MAX_RUNNING_FOR_EACH_USER, JobRunner

READING_JOB = "glassdesk.features.knowledge.jobs.reading"
OCR_SECONDS = 480
READING_SECONDS = 600
# All indexing counts as one user of the job runner, which so keeps room for the jobs of chats.
JOB_OWNER = "knowledge"
# Each of these is one short transaction.
STORED_AT_ONCE = 200
EMBEDDED_AT_ONCE = 16
# Work that a dead replica has left, or that waits for the embedding model, is found within this time.
POLL_SECONDS = 10


class Indexer:
    """Each collection with work has a worker, and they take turns. So a large one does not hold up a small one."""

    def __init__(self, db: Database, embeddings: Embeddings, jobs: JobRunner, changes: Signal) -> None:
        self._db = db
        self._embeddings = embeddings
        self._jobs = jobs
        self._changes = changes
        self._model = None if embeddings.identity == "none" else embeddings.identity
        self._turn_to_read = asyncio.Semaphore(MAX_RUNNING_FOR_EACH_USER)
        self._turn_to_embed = asyncio.Lock()

    async def keep_indexing(self) -> None:
        workers: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                changed = self._changes.next()
                with suppress(StorageError):
                    with_work = await self._db.run(indexing.list_collections_with_work, self._model)
                    workers = {id: worker for id, worker in workers.items() if not worker.done()}
                    for collection_id in set(with_work) - workers.keys():
                        workers[collection_id] = asyncio.create_task(self._work_on(collection_id))
                await self._changes.until(changed, POLL_SECONDS)
        finally:
            await stop(*workers.values())

    async def _work_on(self, collection_id: str) -> None:
        """Works until the collection has nothing left. If the model fails, documents are made ready for words alone."""
        model = self._model
        with suppress(StorageError):
            owner = await self._db.run(collections.find_owner, collection_id)
            if owner is None:  # The collection has just been deleted.
                return
            language.set(owner.language)
            while True:
                changed = self._changes.next()
                document = await self._db.run(indexing.claim_next, collection_id, model)
                if document is None:
                    if not changed():
                        return
                elif document.status == "waiting":
                    await self._read(document)
                elif model is None or document.embedded == document.passages:
                    await self._finish(document, status="ready")
                elif not await self._embed_some(document, Author(owner.id)):
                    model = None

    async def _read(self, document: DocumentRow) -> None:
        try:
            async with self._turn_to_read:
                files = {"document": await self._db.run(documents.read_content, document.id)}
                output = await self._jobs.run(
                    JOB_OWNER, READING_JOB, READING_SECONDS, files, name=document.name, ocr_seconds=OCR_SECONDS
                )
            passages = output.value.pop("passages")
            await self._db.run(indexing.begin_passages, document, len(passages))
        except (Invalid, TooLarge) as error:
            await self._finish(document, status="failed", problem=str(error))
            return
        for first in range(0, len(passages), STORED_AT_ONCE):
            await self._db.run(indexing.add_passages, document.id, first, passages[first : first + STORED_AT_ONCE])
        await self._db.run(indexing.change, document.id, status="indexing", passages=len(passages), **output.value)

    async def _embed_some(self, document: DocumentRow, owner: Author) -> bool:
        """Embeds the document's next few passages, and tells whether the model worked and may read them."""
        numbers = range(document.embedded, min(document.embedded + EMBEDDED_AT_ONCE, document.passages))
        texts = await self._db.run(indexing.read_texts, document.id, numbers)
        if not texts:  # The document has just been removed.
            return True
        async with self._turn_to_embed:
            vectors = await self._embeddings.of(texts, owner)
        if vectors is None:
            return False
        pairs = [(vector.tobytes(), roughen(vector).tobytes()) for vector in vectors]
        await self._db.run(indexing.add_vectors, document.id, numbers.start, pairs)
        return True

    async def _finish(self, document: DocumentRow, **fields: str) -> None:
        await self._db.run(indexing.change, document.id, holder="", **fields)
        self._changes.notify()
