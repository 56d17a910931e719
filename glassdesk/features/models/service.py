"""Lets an admin choose the main model and the fallback, offer more, and test a choice."""

from dataclasses import dataclass
from typing import Any, Literal

from glassdesk.agent.model_check import check_model
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Invalid, ModelError
from glassdesk.core.i18n import _
from glassdesk.features.models import queries
from glassdesk.features.models.reachability import check_new_address
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.models import Models
from glassdesk.runtime.warm_up import WarmUp
from glassdesk.store import model_access
from glassdesk.store.db.database import Database
from glassdesk.store.model_access import Offer

ModelRole = Literal["main", "fallback"]

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class ModelOverview:
    models: Models
    sealed_choices: dict[str, str]  # by role
    offers: list[Offer]
    sealed_offers: dict[str, dict[str, Any]]  # by name
    warning: str | None


@dataclass(frozen=True)
class ModelAdmin:
    db: Database
    models: Models
    warm_up: WarmUp
    changes: Signal

    def choice_for(self, role: ModelRole) -> ModelChoice | None:
        return self.models.choice if role == "main" else self.models.fallback

    async def choose(self, role: ModelRole, choice: ModelChoice) -> None:
        await check_new_address(choice, self.choice_for(role))
        if role == "main":
            if await self.find_offered(choice.name):
                raise queries.name_taken_error(choice.name)
            await self.models.choose(choice)
            await self.warm_up.start()
        else:
            await self.models.choose_fallback(choice)

    async def remove_fallback(self) -> None:
        await self.models.choose_fallback(None)

    async def find_offered(self, name: str) -> ModelChoice | None:
        for offer in await self.db.run(model_access.list_offers):
            if offer.name == name:
                return ModelChoice.model_validate(offer.choice)
        return None

    async def add_offer(self, name: str, choice: ModelChoice, groups: list[str] | None) -> None:
        name = " ".join(name.split())
        if len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise Invalid(_("Give the model a plain name of at most %(n)d characters.", n=MAX_NAME_LENGTH))
        if name.casefold() == self.models.choice.name.casefold():
            raise queries.name_taken_error(name)
        await check_new_address(choice, None)
        await self.db.run(queries.add_offer, Offer(name, groups, choice.model_dump()))
        self.changes.notify()

    async def change_offer(self, name: str, choice: ModelChoice, groups: list[str] | None) -> None:
        await check_new_address(choice, await self.find_offered(name))
        await self.db.run(queries.change_offer, Offer(name, groups, choice.model_dump()))
        self.changes.notify()

    async def remove_offer(self, name: str) -> None:
        await self.db.run(queries.remove_offer, name)
        self.changes.notify()

    async def check(self, choice: ModelChoice) -> None:
        """Raises an error unless the model can do a turn. It never starts a download of the built-in model."""
        if choice.provider == "local":
            embedded = self.models.embedded
            if choice != self.models.choice or (embedded and embedded.needs_download):
                raise Invalid(_("Save the built-in model and send it a message first: that downloads it."))
        await check_model(self.models, choice)

    async def load_overview(self) -> ModelOverview:
        sealed_choices = {role: await self.db.run(queries.sealed_choice_for, role) for role in ("main", "fallback")}
        sealed_offers = await self.db.run(queries.read_sealed_offers)
        # These are read second, so that the forms show nothing older than what is sealed.
        await self.models.load()
        offers = await self.db.run(model_access.list_offers)
        try:
            warning = await self.warm_up.check_crowding()
        except ModelError:  # the test button says what is wrong
            warning = None
        return ModelOverview(self.models, sealed_choices, offers, sealed_offers, warning)
