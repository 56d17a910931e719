"""An embedding model. It is loaded when there first is something to search, and search goes on without it."""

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
from glassdesk.inference import embedders
from glassdesk.inference.embedders import Embedder, Vectors

log = logging.getLogger(__name__)

RETRY_SECONDS = 60
# How long a search in a chat waits for the model before it goes by words.
PATIENCE_SECONDS = 20
# Of each text. No model reads much more, and a service refuses a long one.
MAX_LENGTH = 2000


def for_english(settings: Settings) -> "Embeddings | None":
    """The default model's English sibling, with which tools are found better. A chosen model works alone."""
    is_default = settings.embedding_model == DEFAULT_EMBEDDING_MODEL
    return Embeddings("local:ibm-granite/granite-embedding-30m-english", settings) if is_default else None


class Embeddings:
    def __init__(self, name: str, settings: Settings) -> None:
        self._settings = settings
        self._provider, _colon, self._model = name.partition(":")
        self._client = embedders.service_client(settings) if self._provider == "openai" else None
        # Stored with each vector, so that those of another model are made anew.
        self.identity = f"{name}@{self._client.base_url.copy_with(userinfo=b'')}" if self._client else name
        self._loading: asyncio.Task[Embedder | None] | None = None
        self.failure, self._failed_at = "", 0.0  # in words for an admin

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

    async def of(self, texts: Sequence[str]) -> Vectors | None:
        """Of length 1. None if there is no working model. Loading goes on if the caller is cancelled."""
        if self._provider == "none" or (self.failure and time.monotonic() - self._failed_at < RETRY_SECONDS):
            return None
        if not (embed := await asyncio.shield(self.load())):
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
        is_due = self.failure and time.monotonic() - self._failed_at >= RETRY_SECONDS
        if self._loading is None or (is_due and self._loading.done() and not self._loading.result()):
            self._loading = asyncio.create_task(self._load())
        return self._loading

    async def close(self) -> None:
        await stop(self._loading)
        if self._client:
            await self._client.aclose()

    async def _load(self) -> Embedder | None:
        if self._client:
            return embedders.service(self._model, self._client)
        try:
            return await embedders.local(self._model, self._settings) if self._provider == "local" else None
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
        self.failure, self._failed_at = failure, time.monotonic()
