"""The model in use, and the one to fall back on: chosen by setting, by an admin, or by default."""

import asyncio
from typing import cast

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.inference import providers
from glassdesk.inference.choice import ModelChoice, Provider, fallback_in, from_environment, implied_by, named_in
from glassdesk.inference.embedded.model import EmbeddedModel
from glassdesk.inference.failures import explained
from glassdesk.inference.providers import Model
from glassdesk.store import preferences
from glassdesk.store.db.database import Database

CHECK_SECONDS = 60


class Models:
    def __init__(self, db: Database, settings: Settings, changes: Signal) -> None:
        self._db, self._settings, self._changes = db, settings, changes
        self.choice = named_in(settings) or implied_by(settings)
        self.fallback = fallback_in(settings)
        self.embedded: EmbeddedModel | None = None
        self._built: dict[tuple[ModelChoice, str], Model] = {}
        self._others: dict[ModelChoice, Model] = {}
        self._connections = providers.Connections()
        self._choosing = asyncio.Lock()

    async def start(self) -> None:
        await self.load()
        await self._use(self.choice)

    async def load(self) -> None:
        """What an admin has chosen, unless a setting has."""
        async with self._choosing:
            if not self.choice.fixed and (saved := await self._saved("model")) and saved != self.choice:
                await self._use(saved)
            if not (self.fallback and self.fallback.fixed):
                self.fallback = await self._saved("fallback_model")

    async def close(self) -> None:
        await self._connections.close()
        if self.embedded:
            await self.embedded.close()

    async def choose(self, choice: ModelChoice) -> None:
        if self.choice.fixed:
            raise Conflict(_("GLASSDESK_MODEL sets the model: remove that setting to choose one here."))
        await self._db.run(preferences.put, "model", self._db.vault.seal(choice.model_dump()))
        async with self._choosing:
            await self._use(choice)

    async def choose_fallback(self, choice: ModelChoice | None) -> None:
        if self.fallback and self.fallback.fixed:
            raise Conflict(_("GLASSDESK_FALLBACK_MODEL sets this model: remove that setting to choose one here."))
        await self._db.run(
            preferences.put, "fallback_model", self._db.vault.seal(choice.model_dump()) if choice else ""
        )
        await self.load()
        self._changes.notify()

    async def ready_fallback(self) -> Model | None:
        return await self._other(self.fallback) if self.fallback else None

    async def ready_named(self, name: str | None) -> Model:
        """An assistant's own. With the current model's provider, it also has that one's address and key."""
        if not name or name == str(self.choice):
            return await self.ready()
        provider, _colon, model = name.partition(":")
        choice = from_environment(self._settings, cast(Provider, provider), model)
        if provider == self.choice.provider:
            choice = self.choice.model_copy(update={"name": model, "input_price": None, "output_price": None})
        return await self._other(choice)

    async def ready(self) -> Model:
        """The current model. The embedded one is first fetched and started, if need be."""
        choice, embedded = self.choice, self.embedded
        try:
            address = await embedded.address() if embedded else ""
        except ModelError:
            if embedded is self.embedded:
                raise
            return await self.ready()  # an admin chose another model while this one was being prepared
        if (model := self._built.get((choice, address))) is None:
            if embedded:
                served = address, embedded.key, embedded.window, embedded.path.stat().st_size
                model = await asyncio.to_thread(providers.embedded, choice, *served)
            else:
                model = await self._hosted(choice)
            self._built = {(choice, address): model}
        return model

    async def check(self, choice: ModelChoice) -> None:
        """Asks a model for a word, and raises `ModelError` if none comes."""
        is_current = choice.provider == "local" and choice == self.choice
        model = await self.ready() if is_current else await self._hosted(choice)
        with explained(choice):
            async with asyncio.timeout(CHECK_SECONDS):
                async for _chunk in model.chat.astream("Reply with the one word: ready"):
                    pass

    async def _saved(self, name: str) -> ModelChoice | None:
        sealed = await self._db.run(preferences.get, name)
        return ModelChoice.model_validate(self._db.vault.open(sealed)) if sealed else None

    async def _other(self, choice: ModelChoice) -> Model:
        if choice not in self._others:
            self._others[choice] = await self._hosted(choice)
        return self._others[choice]

    async def _hosted(self, choice: ModelChoice) -> Model:
        with explained(choice):
            return await asyncio.to_thread(providers.hosted, choice, self._settings.context_tokens, self._connections)

    async def _use(self, choice: ModelChoice) -> None:
        old = self.embedded
        if choice.provider != "local":
            self.embedded = None
        elif old is None or old.name != choice.name:
            self.embedded = EmbeddedModel(choice.name, self._settings, self._changes)
        self.choice = choice
        self._changes.notify()
        if old and old is not self.embedded:
            await old.close()
