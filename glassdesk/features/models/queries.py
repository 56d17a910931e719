"""Reads and changes the stored models, and who gets them."""

from typing import Any

from sqlmodel import Session, select

from glassdesk.core.errors import Conflict, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.store import model_access, preferences
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.model_access import Offer
from glassdesk.store.tables.offers import OfferRow

MAX_OFFERS = 100

_LOCK = "models"


@reading
def sealed_choice_for(session: Session, role: str) -> str:
    """Returns the stored choice without unsealing it, or an empty string if there is none."""
    name = "fallback_model" if role == "fallback" else "model"
    return preferences.get(session, name) or ""


@reading
def read_sealed_offers(session: Session) -> dict[str, dict[str, Any]]:
    return {row.name: row.model_dump() for row in session.exec(select(OfferRow))}


def add_offer(session: Session, offer: Offer) -> None:
    lock(session, _LOCK)
    names = session.exec(select(OfferRow.name)).all()
    if offer.name.casefold() in map(str.casefold, names):
        raise name_taken_error(offer.name)
    if len(names) >= MAX_OFFERS:
        raise TooLarge(_("At most %(n)d models can be offered: withdraw one first.", n=MAX_OFFERS))
    session.add(OfferRow(name=offer.name, groups=offer.groups, sealed_choice=session.info["vault"].seal(offer.choice)))


def change_offer(session: Session, offer: Offer) -> None:
    lock(session, _LOCK)
    row = _get_offer(session, offer.name)
    row.groups = offer.groups
    row.sealed_choice = session.info["vault"].seal(offer.choice)


def remove_offer(session: Session, name: str) -> None:
    lock(session, _LOCK)
    if model_access.read_access(session).default == name:
        raise Conflict(_("%(name)s is the default: choose another default first.", name=name))
    session.delete(_get_offer(session, name))


def set_default(session: Session, default: str | None, main_groups: list[str] | None) -> None:
    lock(session, _LOCK)
    if default:
        _get_offer(session, default)
    _change_access(session, default=default, main_groups=main_groups)


def keep_groups_from(session: Session, groups_by_provider: dict[str, list[str]]) -> None:
    """Sets the groups for these providers, and leaves any other as it is."""
    lock(session, _LOCK)
    kept_from = model_access.read_access(session).kept_from | groups_by_provider
    _change_access(session, kept_from={provider: groups for provider, groups in kept_from.items() if groups})


def name_taken_error(name: str) -> Conflict:
    return Conflict(_("Another model is already offered as %(name)s: each needs a name of its own.", name=name))


def _change_access(session: Session, **changes: object) -> None:
    changed = model_access.read_access(session).model_copy(update=changes)
    preferences.put(session, model_access.PREFERENCE, changed.model_dump_json())


def _get_offer(session: Session, name: str) -> OfferRow:
    row = session.get(OfferRow, name)
    if row is None:
        raise NotFound(_("No model is offered as %(name)s: reload the page.", name=name[:100]))
    return row
