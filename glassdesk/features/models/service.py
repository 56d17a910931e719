"""Lets an admin choose the model and its fallback, and test a choice."""

from dataclasses import dataclass
from typing import Literal

from glassdesk.agent.model_check import check_model
from glassdesk.core.errors import Invalid, ModelError
from glassdesk.core.i18n import _
from glassdesk.features.models import queries
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.models import Models
from glassdesk.runtime.warm_up import WarmUp
from glassdesk.store.db.database import Database

ModelRole = Literal["main", "fallback"]


@dataclass(frozen=True)
class ModelOverview:
    models: Models
    sealed_choices: dict[str, str]  # by role
    warning: str | None


@dataclass(frozen=True)
class ModelAdmin:
    db: Database
    models: Models
    warm_up: WarmUp

    def choice_for(self, role: ModelRole) -> ModelChoice | None:
        return self.models.choice if role == "main" else self.models.fallback

    async def choose(self, role: ModelRole, choice: ModelChoice) -> None:
        if role == "main":
            await self.models.choose(choice)
            await self.warm_up.start()
        else:
            await self.models.choose_fallback(choice)

    async def remove_fallback(self) -> None:
        await self.models.choose_fallback(None)

    async def check(self, role: ModelRole, choice: ModelChoice) -> None:
        """Raises an error unless the model can do a turn. It never starts a download of the built-in model."""
        if choice.provider == "local":
            embedded = self.models.embedded
            if choice != self.choice_for(role) or (embedded and embedded.needs_download):
                raise Invalid(_("Save the built-in model and send it a message first: that downloads it."))
        await check_model(self.models, choice)

    async def load_overview(self) -> ModelOverview:
        sealed_choices = {role: await self.db.run(queries.sealed_choice_for, role) for role in ("main", "fallback")}
        await self.models.load()  # so that the forms show nothing older than the sealed choices
        try:
            warning = await self.warm_up.check_crowding()
        except ModelError:  # the test button says what is wrong
            warning = None
        return ModelOverview(self.models, sealed_choices, warning)
