"""Keeps the main model and the one to fall back on, and builds each model that a run may use."""

import asyncio
from typing import cast

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import Author
from glassdesk.inference import providers
from glassdesk.inference.choice import (
    ModelChoice,
    Provider,
    choice_from_environment,
    default_model_for,
    fallback_named_in,
    model_named_in,
    with_named_prices,
)
from glassdesk.inference.embedded.model import EmbeddedModel
from glassdesk.inference.failures import explain_failures
from glassdesk.inference.menu import Menu
from glassdesk.inference.providers import Model
from glassdesk.store import model_access, preferences
from glassdesk.store.db.database import Database


class Models:
    def __init__(self, db: Database, settings: Settings, changes: Signal) -> None:
        self._db, self._settings, self._changes = db, settings, changes
        self.choice = model_named_in(settings) or default_model_for(settings)
        self.fallback = fallback_named_in(settings)
        self.embedded: EmbeddedModel | None = None
        self._built: dict[tuple[ModelChoice, str], Model] = {}
        self._others: dict[ModelChoice, Model] = {}
        self._connections = providers.Connections()
        self._choosing = asyncio.Lock()

    async def start(self) -> None:
        await self.load()
        await self._use(self.choice)

    async def load(self) -> None:
        """Takes up the models that an admin has chosen, unless a setting overrides them."""
        async with self._choosing:
            if not self.choice.fixed:
                saved = await self._read_saved("model")
                if saved and saved != self.choice:
                    await self._use(saved)
            if not (self.fallback and self.fallback.fixed):
                self.fallback = await self._read_saved("fallback_model")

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
        sealed = self._db.vault.seal(choice.model_dump()) if choice else ""
        await self._db.run(preferences.put, "fallback_model", sealed)
        await self.load()
        self._changes.notify()

    async def menu_for(self, author: Author) -> Menu:
        return Menu.of(await self._db.run(model_access.read_grant, author), self.choice)

    def choice_named(self, name: str) -> ModelChoice:
        """Returns an assistant's own model. With the main model's provider, it gets the same address and key."""
        if name == str(self.choice):
            return self.choice
        provider, _colon, model = name.partition(":")
        if provider == self.choice.provider:
            return with_named_prices(self.choice.model_copy(update={"name": model, "window": None}), self._settings)
        return choice_from_environment(self._settings, cast(Provider, provider), model)

    async def ready_for(self, choice: ModelChoice) -> Model:
        if choice == self.choice or choice.provider == "local":
            return await self.ready()
        if choice not in self._others:
            self._others.setdefault(choice, await self._build_hosted(choice))
        return self._others[choice]

    async def ready(self) -> Model:
        """Returns the main model. The embedded one is first fetched and started, if need be."""
        # An admin may choose another model during any wait below.
        choice = self.choice
        embedded = self.embedded
        try:
            address = await embedded.address() if embedded else ""
        except ModelError:
            if embedded is self.embedded:
                raise
            return await self.ready()  # this one was stopped because another was chosen

        model = self._built.get((choice, address))
        if model is not None:
            return model
        if embedded:
            size = embedded.path.stat().st_size
            model = await asyncio.to_thread(
                providers.build_embedded, choice, address, embedded.key, embedded.window, size, embedded.prefixes
            )
        else:
            model = await self._build_hosted(choice)
        # Another caller may have built it meanwhile, and may already have learnt how to speak to its server.
        model = self._built.get((choice, address), model)
        self._built = {(choice, address): model}
        return model

    async def ready_for_check(self, choice: ModelChoice) -> Model:
        """Returns a model that need not be the chosen one, and of whose server nothing has been learnt yet."""
        if choice.provider == "local" and choice == self.choice:
            return await self.ready()
        return await self._build_hosted(choice)

    async def _read_saved(self, name: str) -> ModelChoice | None:
        sealed = await self._db.run(preferences.get, name)
        if not sealed:
            return None
        return ModelChoice.model_validate(self._db.vault.open(sealed))

    async def _build_hosted(self, choice: ModelChoice) -> Model:
        window = choice.window or self._settings.context_tokens
        with explain_failures(choice):
            return await asyncio.to_thread(providers.build_hosted, choice, window, self._connections)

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
