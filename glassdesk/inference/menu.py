"""Decides which models one user's words may go to."""

from dataclasses import dataclass

from glassdesk.core.errors import Forbidden
from glassdesk.core.i18n import _
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.destinations import providers_of
from glassdesk.store.model_access import Grant


@dataclass(frozen=True)
class MenuItem:
    choice: ModelChoice
    offer: str | None = None  # None for the main model

    @property
    def name(self) -> str:
        return self.offer or self.choice.name


@dataclass(frozen=True)
class Menu:
    """A menu lists the models that a user may pick, with their default first."""

    items: list[MenuItem]
    barred_providers: frozenset[str]

    @classmethod
    def of(cls, grant: Grant, main: ModelChoice) -> "Menu":
        """Leaves out each model at a barred provider, whichever of the user's groups it is offered to."""
        items = [MenuItem(ModelChoice.model_validate(offer.choice), offer.name) for offer in grant.offers]
        if grant.has_main and all(item.name != main.name for item in items):
            items.insert(0, MenuItem(main))
        if grant.barred_providers:
            items = [item for item in items if not providers_of(item.choice) & grant.barred_providers]
        items.sort(key=lambda item: item.offer != grant.default)
        return cls(items, grant.barred_providers)

    @property
    def names(self) -> list[str]:
        return [item.name for item in self.items]

    def permits(self, choice: ModelChoice) -> bool:
        """Tells whether words may go to a model, also to one that is on no menu, such as the fallback."""
        return not (self.barred_providers and providers_of(choice) & self.barred_providers)

    def pick(self, name: str | None) -> MenuItem:
        """Returns the named model, or the default. A chat is never moved from the model that its user has picked."""
        if not self.items:
            raise Forbidden(
                _("There is no model that you may use for this: an admin can offer one under Admin, Model.")
            )
        if name is None:
            return self.items[0]
        if name not in self.names:
            raise self.refusal_of(name)
        return self.items[self.names.index(name)]

    def refusal_of(self, name: str) -> Forbidden:
        if not self.items:
            return Forbidden(_("The model %(name)s is not open to you: ask an admin for another.", name=name[:100]))
        names = {"name": name[:100], "others": ", ".join(self.names)}
        return Forbidden(_("The model %(name)s is not open to you: pick one of these: %(others)s", **names))
