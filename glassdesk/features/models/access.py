"""Lets an admin say which model is the default, who gets the main one, and who is kept from each provider."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.concurrency import Signal
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.models import queries
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.destinations import KNOWN_PROVIDERS, providers_of
from glassdesk.inference.embeddings import Embeddings
from glassdesk.inference.menu import Menu
from glassdesk.inference.models import Models
from glassdesk.runtime.assistants import Assistants
from glassdesk.store import accounts, model_access
from glassdesk.store.db.database import Database
from glassdesk.store.model_access import ModelAccess, Offer


@dataclass(frozen=True)
class ProviderUse:
    provider: str
    title: str
    used_by: list[str]


@dataclass(frozen=True)
class AccessOverview:
    stored: ModelAccess
    providers: list[ProviderUse]
    empty_groups: list[str]  # they are named on the page and have no member, so they may be mistyped
    users_without_model: list[str]


@dataclass(frozen=True)
class AccessAdmin:
    db: Database
    models: Models
    embeddings: Embeddings
    assistants: Assistants
    changes: Signal

    async def set_default(self, default: str | None, main_groups: list[str] | None) -> None:
        await self.db.run(queries.set_default, default, main_groups)
        self.changes.notify()

    async def keep_groups_from(self, groups_by_provider: dict[str, list[str]]) -> None:
        await self.db.run(queries.keep_groups_from, groups_by_provider)
        self.changes.notify()

    async def load_overview(self) -> AccessOverview:
        access = await self.db.run(model_access.get_access)
        offers = await self.db.run(model_access.list_offers)
        users = await self.db.run(accounts.list_users, None, 0)
        return AccessOverview(
            access,
            self._list_providers(access, offers),
            _find_empty_groups(access, offers, users),
            await asyncio.to_thread(_find_users_without_model, access, offers, users, self.models.choice),
        )

    def _list_providers(self, access: ModelAccess, offers: Sequence[Offer]) -> list[ProviderUse]:
        """Lists the known providers, each other server in use, and any from which a group is still kept."""
        choices = [(self.models.choice.name, self.models.choice)]
        choices += [(offer.name, ModelChoice.model_validate(offer.choice)) for offer in offers]
        if self.models.fallback:
            choices.append((_("Fallback"), self.models.fallback))
        for assistant in self.assistants.all.values():
            if assistant.model:
                choices.append((assistant.title, self.models.choice_named(assistant.model)))
        users_of: dict[str, list[str]] = defaultdict(list)
        for name, choice in choices:
            for provider in sorted(providers_of(choice)):
                users_of[provider].append(name)
        if self.embeddings.hosted_by:
            users_of[self.embeddings.hosted_by].append(_("Search by meaning"))
        providers = dict.fromkeys([*users_of, *access.kept_from, *KNOWN_PROVIDERS])
        return [ProviderUse(name, KNOWN_PROVIDERS.get(name, name), users_of[name]) for name in providers]


def _find_empty_groups(access: ModelAccess, offers: Sequence[Offer], users: Sequence[User]) -> list[str]:
    with_members = {group.casefold() for user in users for group in user.groups}
    lists = [access.main_groups, *(offer.groups for offer in offers), *access.kept_from.values()]
    return sorted({group for groups in lists for group in groups or () if group.casefold() not in with_members})


def _find_users_without_model(
    access: ModelAccess, offers: Sequence[Offer], users: Sequence[User], main: ModelChoice
) -> list[str]:
    has_model = {}
    for groups in {user.groups for user in users}:
        grant = model_access.build_grant(access, offers, groups, access.providers_barred_to(groups))
        has_model[groups] = bool(Menu.of(grant, main).items)
    return [user.name for user in users if not (user.disabled or has_model[user.groups])]
