"""Defines a standing approval, which says what a schedule's owner has allowed it to do unasked."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, Field

from glassdesk.core.arguments import as_number
from glassdesk.core.call_facts import NO_FACTS, CallFacts, Place, find_places
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, in_words

MAX_ROWS = 50_000

RowBound = Annotated[int, Field(ge=1, le=MAX_ROWS)]
MoveBound = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]

_RECIPIENTS = {"cc", "bcc", "recipient", "recipients", "attendees", "channel", "webhook", "url"}
_ADDRESSES = {"email", "emails", "address", "addresses", "phone"}


def names_recipients(name: str, value: Any = None) -> bool:
    """Tells whether an argument, or a field at any depth of its value, says who gets something. It is always pinned."""
    words = in_words(name).lower().split() or [""]
    if words[0] == "to" or words[-2:] in (["send", "to"], ["reply", "to"], ["forward", "to"]):
        return words[-1] not in ("date", "time")
    return words[-1] in _ADDRESSES or not _RECIPIENTS.isdisjoint(words) or _holds_recipients(value)


def _holds_recipients(value: Any) -> bool:
    if isinstance(value, dict):
        return any(names_recipients(name, inner) for name, inner in value.items())
    return isinstance(value, list) and any(map(_holds_recipients, value))


class Scope(BaseModel, frozen=True):
    """A scope says which calls a standing approval covers."""

    server: str
    tool: str
    pinned: Arguments  # A call must have exactly these values.
    varying: list[str]  # A call may also have these arguments, with any value.
    # Only a scope with these two bounds covers a change set.
    max_rows: RowBound | None = None
    max_move_percent: MoveBound | None = None

    def check(self) -> None:
        """Raises unless this is narrow enough to be given."""
        if (self.max_rows is None) != (self.max_move_percent is None):
            raise Invalid(_("Give both bounds: the number of rows, and how far a value may move."))
        is_open = not self.pinned and self.max_rows is None
        if is_open or any(name in self.pinned or names_recipients(name) for name in self.varying):
            raise Invalid(_("pinned: pin at least one argument, and all that name recipients."))

    def covers(self, server: str, tool: str, arguments: Arguments, facts: CallFacts = NO_FACTS) -> bool:
        """Tells whether it covers a single write, or one row of a change set."""
        if facts.rows > (self.max_rows or 1) or not self.fits(server, tool, arguments):
            return False
        if self.max_move_percent is None:
            return True
        return all(self._moves_within_bound(place, value, facts) for place, value in find_places(arguments))

    def covers_change_set(self, server: str, tool: str, rows: Sequence[tuple[Arguments, CallFacts]]) -> bool:
        if self.max_rows is None or len(rows) > self.max_rows:
            return False
        return all(self.covers(server, tool, arguments, facts) for arguments, facts in rows)

    def fits(self, server: str, tool: str, arguments: Arguments) -> bool:
        """Tells whether a call has the pinned arguments, and otherwise only those that may vary."""
        free = [name for name in self.varying if not names_recipients(name, arguments.get(name))]
        others = {name: value for name, value in arguments.items() if name not in free}
        return server == self.server and tool == self.tool and others == self.pinned

    def _moves_within_bound(self, place: Place, value: Any, facts: CallFacts) -> bool:
        """Takes a move that cannot be measured for too far, unless the owner has pinned that very value."""
        if place in facts.keys:
            return True
        move = facts.measure_move(place, value)
        if move is None or move.percent is None:
            return bool(place) and place[0] in self.pinned
        # A number that is not proved to replace the field may be added to it.
        if not move.is_proved and as_number(value) is not None and place[0] not in self.pinned:
            return False
        return move.percent <= Decimal(str(self.max_move_percent))


class StandingGrant(Scope, frozen=True):
    """This is a standing approval as it is stored, so its fields must stay as they are."""

    tool_version: str
    work_digest: str

    def was_given_for(self, tool_version: str, work_digest: str | None) -> bool:
        """Tells whether the tool and the work are still those that were approved. If not, the approval has lapsed."""
        return tool_version == self.tool_version and work_digest == self.work_digest
