"""Stores who gets which model, and which groups are kept from which providers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session, col, select

from glassdesk.core.users import Author, is_in_group
from glassdesk.store import accounts, preferences
from glassdesk.store.db.config_version import remember
from glassdesk.store.db.transactions import glancing
from glassdesk.store.tables.offers import OfferRow
from glassdesk.store.tables.runs import ThreadRow

PREFERENCE = "model_access"


class ModelAccess(BaseModel, frozen=True):
    default: str | None = None  # an offer's name, or None for the main model
    main_groups: list[str] | None = None  # None is everyone
    kept_from: dict[str, list[str]] = {}  # the groups that are kept from each provider

    def providers_barred_to(self, groups: Sequence[str]) -> frozenset[str]:
        return frozenset(provider for provider, kept in self.kept_from.items() if _is_for(kept, groups))


@dataclass(frozen=True)
class Offer:
    name: str
    groups: list[str] | None
    choice: dict[str, Any] = field(repr=False)  # the fields of a `ModelChoice`, with its key


@dataclass(frozen=True)
class Grant:
    """A grant is what an author's groups are given, and kept from. `inference/menu.py` sets one against the other."""

    has_main: bool
    offers: list[Offer]
    default: str | None
    barred_providers: frozenset[str]


@glancing
def get_access(session: Session) -> ModelAccess:
    return remember(session, PREFERENCE, lambda: read_access(session))


def read_access(session: Session) -> ModelAccess:
    return ModelAccess.model_validate_json(preferences.get(session, PREFERENCE) or "{}")


@glancing
def list_offers(session: Session) -> list[Offer]:
    def read() -> list[Offer]:
        rows = session.exec(select(OfferRow).order_by(col(OfferRow.name)))
        return [Offer(row.name, row.groups, session.info["vault"].open(row.sealed_choice)) for row in rows]

    return remember(session, "offered_models", read)


@glancing
def read_grant(session: Session, author: Author) -> Grant:
    """Goes by the user's groups as they stand now, and not as they were when a run began."""
    groups = remember(session, ("groups", author.user_id), lambda: accounts.get_by_id(session, author.user_id).groups)
    access = get_access(session)
    barred = access.providers_barred_to(groups)
    if access.kept_from and author.thread_id:
        thread = session.get(ThreadRow, author.thread_id)
        if thread and thread.user_id == author.user_id and thread.author_groups:
            barred |= access.providers_barred_to(thread.author_groups)
    return build_grant(access, list_offers(session), groups, barred)


def build_grant(access: ModelAccess, offers: Sequence[Offer], groups: Sequence[str], barred: frozenset[str]) -> Grant:
    offered = [offer for offer in offers if _is_for(offer.groups, groups)]
    return Grant(_is_for(access.main_groups, groups), offered, access.default, barred)


def _is_for(audience: Sequence[str] | None, groups: Sequence[str]) -> bool:
    return audience is None or any(is_in_group(group, groups) for group in audience)
