"""Defines what rules and standing approvals may know of a write beyond its arguments, and measures a value's move."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import as_number

# A place lists the keys and indexes that lead to one value in a call's arguments.
Place = tuple[str | int, ...]


@dataclass(frozen=True)
class PresentValue:
    """A present value is what the record holds now, in the field that answers to an argument."""

    value: Any
    is_proved: bool  # A write has shown that the argument replaces this field, and is not added to it.


@dataclass(frozen=True)
class Move:
    """A move says how far a number would change, in either direction."""

    amount: Decimal
    percent: Decimal | None  # A move away from zero has none.
    is_proved: bool


@dataclass(frozen=True)
class CallFacts:
    """These facts describe one row of a change set. The defaults describe a single write whose record is not known."""

    rows: int = 1  # of the whole change set
    present: Mapping[Place, PresentValue] = field(default_factory=dict)
    # These arguments say which record is meant, or which version of it. They set nothing.
    keys: frozenset[Place] = frozenset()

    def measure_move(self, place: Place, requested: Any) -> Move | None:
        """Returns None if the record has not been read, or if the values differ and are not both numbers."""
        present = self.present.get(place)
        if present is None:
            return None
        old = as_number(present.value)
        new = as_number(requested)
        if old is None or new is None:
            is_same = type(requested) is type(present.value) and requested == present.value
            return Move(Decimal(0), Decimal(0), present.is_proved) if is_same else None
        amount = abs(new - old)
        if not amount:
            return Move(amount, Decimal(0), present.is_proved)
        percent = 100 * amount / abs(old) if old else None
        return Move(amount, percent, present.is_proved)


NO_FACTS = CallFacts()


def find_places(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Yields each value at any depth with its place. An empty list or object counts as a value, as does null."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from find_places(inner, (*place, name))
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            yield from find_places(inner, (*place, index))
    else:
        yield place, value


def name_place(place: Place) -> str:
    """Returns the name by which a rule knows the place, such as `lines.quantity`."""
    return ".".join(key for key in place if isinstance(key, str))
