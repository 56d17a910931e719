"""Manages an embedding model. It is loaded when there is first something to search, and search can do without it."""

import asyncio
import logging
import time
from collections.abc import Sequence

import httpx
import numpy as np

from glassdesk.core.concurrency import stop
from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import DEFAULT_EMBEDDING_MODEL, Settings
from glassdesk.core.users import Author
from glassdesk.inference import embedders
from glassdesk.inference.destinations import provider_at
from glassdesk.inference.embedders import Embedder, Vectors
from glassdesk.store import model_access
from glassdesk.store.db.database import Database

log = logging.getLogger(__name__)

RETRY_SECONDS = 60
# A search in a chat waits this long for the model, and then goes by words.
PATIENCE_SECONDS = 20
# Each text is cut to this many characters. No model reads much more, and a service refuses a long one.
MAX_LENGTH = 2000


def english_embeddings_for(settings: Settings, db: Database) -> "Embeddings | None":
    """Returns the default model's English sibling, with which tools are found better. A chosen model works alone."""
    if settings.embedding_model != DEFAULT_EMBEDDING_MODEL:
        return None
    return Embeddings("local:ibm-granite/granite-embedding-30m-english", settings, db)


class Embeddings:
    def __init__(self, name: str, settings: Settings, db: Database) -> None:
        self._settings = settings
        self._db = db
        self._provider, _colon, self._model = name.partition(":")
        # This is stored with each vector, so that those of another model are made anew.
        self.identity = name
        self._client: httpx.AsyncClient | None = None
        if self._provider == "openai":
            self._client = embedders.make_service_client(settings)
            self.identity = f"{name}@{self._client.base_url.copy_with(userinfo=b'')}"
        self._loading: asyncio.Task[Embedder | None] | None = None
        self.failure = ""  # in words for an admin
        self._failed_at = 0.0

    @property
    def caveat(self) -> str:
        """Says why search goes by words alone, if it does."""
        if self._provider == "none":
            return _("Search goes by words, not by meaning, as no embedding model is set.")
        if self.failure:
            return _("Search goes by words, not by meaning, as the embedding model failed.")
        if self._loading and not self._loading.done():
            return _("Search goes by words, not by meaning, until the embedding model has loaded.")
        return ""

    @property
    def is_absent(self) -> bool:
        return self._provider == "none" or bool(self.failure)

    @property
    def needs_download(self) -> bool:
        return self._provider == "local" and not embedders.folder_of(self._model, self._settings).exists()

    @property
    def hosted_by(self) -> str | None:
        """Names the provider that is sent the texts, unless the model runs on this machine."""
        return provider_at(str(self._client.base_url)) if self._client else None

    async def is_barred_to(self, author: Author) -> bool:
        if self.hosted_by is None:
            return False
        grant = await self._db.run(model_access.read_grant, author)
        return self.hosted_by in grant.barred_providers

    async def caveat_for(self, author: Author) -> str:
        if await self.is_barred_to(author):
            return _("Search goes by words, not by meaning, as your words are kept from the embedding service.")
        return self.caveat

    async def of(self, texts: Sequence[str], author: Author | None) -> Vectors | None:
        """Returns a vector of length 1 for each text, or None if there is no working model that may read them.

        `author` is None only for texts that no user wrote. Loading goes on if the caller is cancelled.
        """
        has_just_failed = self.failure and time.monotonic() - self._failed_at < RETRY_SECONDS
        if self._provider == "none" or has_just_failed:
            return None
        embed = await asyncio.shield(self.load())
        if not embed or (author and await self.is_barred_to(author)):
            return None
        try:
            vectors = await embed([text[:MAX_LENGTH].strip() or "-" for text in texts])
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            self._fail(error)
            return None
        self.failure = ""
        return np.asarray(np.nan_to_num(vectors / np.maximum(lengths, 1e-9)), np.float32)

    def load(self) -> asyncio.Task[Embedder | None]:
        """Returns the task that loads the model. If loading failed long enough ago, it starts again."""
        may_retry = self.failure and time.monotonic() - self._failed_at >= RETRY_SECONDS
        if self._loading is None or (may_retry and self._loading.done() and not self._loading.result()):
            self._loading = asyncio.create_task(self._load())
        return self._loading

    async def close(self) -> None:
        await stop(self._loading)
        if self._client:
            await self._client.aclose()

    async def _load(self) -> Embedder | None:
        if self._client:
            return embedders.use_service(self._model, self._client)
        if self._provider != "local":
            return None
        try:
            return await embedders.load_local(self._model, self._settings)
        except Exception as error:  # noqa: BLE001  (a model's files can be faulty in any way)
            self._fail(error)
            return None

    def _fail(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, ModelError) else f"{type(error).__name__}: {error}"
        failure = _(
            "The embedding model %(name)s cannot be used (%(cause)s): check GLASSDESK_EMBEDDING_MODEL.",
            name=self._model,
            cause=cause.partition("\n")[0][:300],
        )
        if failure != self.failure:
            log.warning(failure)
        self.failure = failure
        self._failed_at = time.monotonic()
