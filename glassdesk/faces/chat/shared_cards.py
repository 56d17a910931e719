"""Gathers the writes that wait for their owner at the same time, so that they are decided on one card."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from glassdesk.core.steps import Step
from glassdesk.web.views.cards import MAX_SHARING, can_share_card


@dataclass
class SharedCard:
    steps: dict[str, Step] = field(default_factory=dict)
    shown_id: str | None = None

    @property
    def id(self) -> str | None:
        """Returns an id that changes with the card's approvals, or None once all of them have been decided."""
        approval_ids = [step.approval.id for step in self.steps.values() if step.approval]
        if not approval_ids:
            return None
        return "card-shared-" + "-".join(approval_ids)


@dataclass
class SharedCards:
    _cards: list[SharedCard] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [step for card in self._cards for step in card.steps.values()]

    def note(self, step: Step) -> bool:
        """Takes in a step's latest state, and tells whether it now waits on a shared card."""
        is_sharing = can_share_card(step) and step.approval is not None and not step.approval.approvers
        card = next((card for card in self._cards if step.id in card.steps), None)
        if not is_sharing:
            if card:
                del card.steps[step.id]
            return False
        if card is None:
            if not self._cards or len(self._cards[-1].steps) >= MAX_SHARING:
                self._cards.append(SharedCard())
            card = self._cards[-1]
        card.steps[step.id] = step
        return True

    def take_changed(self) -> Iterator[tuple[str | None, SharedCard]]:
        """Yields each card that the page does not show as it now is, with the id under which it was shown."""
        for card in self._cards:
            shown_id = card.shown_id
            card.shown_id = card.id
            if card.shown_id != shown_id:
                yield shown_id, card
        self._cards = [card for card in self._cards if card.steps]
