"""Defines a rule's condition, which tests an argument, how far it moves a value, or the rows of a change set."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from glassdesk.core.arguments import as_number, as_words, values_at
from glassdesk.core.call_facts import CallFacts, Move, find_places, name_place
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.text.masking.masks import MASK
from glassdesk.text.masking.names import Names

Test = Literal[
    "above",
    "below",
    "is",
    "is_not",
    "contains",
    "lacks",
    "moves_more_than",
    "moves_at_most",
    "rows_above",
    "rows_at_most",
]
MOVE_TESTS = ("moves_more_than", "moves_at_most")
ROW_TESTS = ("rows_above", "rows_at_most")

_NAMES = Names(masked=(), exempt=())


def _spell_boolean(value: object) -> object:
    return as_words(value) if isinstance(value, bool) else value


class Condition(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True):
    argument: str = Field("", max_length=200)  # A test of rows has none.
    test: Test
    value: Annotated[str, Field(max_length=1000), BeforeValidator(_spell_boolean)]

    @model_validator(mode="after")
    def _fits_its_test(self) -> Self:
        shown = self.value or '""'
        if self.test in ROW_TESTS:
            if self.argument or not self.value.isascii() or not self.value.isdecimal() or self._bound is None:
                raise ValueError(_("a test of rows takes a whole number, and no argument"))
        elif not self.argument:
            raise ValueError(_("name the argument to test"))
        if self.test in ("above", "below") and as_number(self.value) is None:
            raise ValueError(_("%(value)s is not a plain number, such as 1500.50", value=shown))
        if self.test in MOVE_TESTS and (self._bound is None or self._bound < 0):
            raise ValueError(
                _("%(value)s is not a percentage or an amount, such as %(example)s", value=shown, example="20%, 50")
            )
        return self

    def __str__(self) -> str:
        """Puts the condition into words.

        Users read these on cards, and the audit log keeps them, so a secret that is compared with is masked.
        """
        compares_text = self.test in ("is", "is_not", "contains", "lacks")
        is_secret = compares_text and _NAMES.holds_secret(self.argument, self.value)
        shown = MASK if is_secret and self.value else self.value
        names = {"name": self.argument, "value": shown}
        return {
            "above": _("%(name)s is above %(value)s", **names),
            "below": _("%(name)s is below %(value)s", **names),
            "is": _("%(name)s is %(value)s", **names),
            "is_not": _("%(name)s is not %(value)s", **names),
            "contains": _("%(name)s contains %(value)s", **names),
            "lacks": _("%(name)s does not contain %(value)s", **names),
            "moves_more_than": _("%(name)s moves by more than %(value)s", **names),
            "moves_at_most": _("%(name)s moves by at most %(value)s", **names),
            "rows_above": _("there are more than %(value)s rows", value=shown),
            "rows_at_most": _("there are at most %(value)s rows", value=shown),
        }[self.test]

    def test_call(
        self, arguments: Arguments, schema: dict[str, Any], facts: CallFacts, needs_proof: bool
    ) -> list[bool | None]:
        """Says of each value that the condition is about whether it meets it. None means that it cannot be compared.

        If it `needs_proof`, a move is measured only from a field that the argument is proved to replace.
        """
        if self.test in ROW_TESTS:
            is_above = facts.rows > int(self.value)
            return [is_above == (self.test == "rows_above")]
        if self.test in MOVE_TESTS:
            return [self._compare_move(move, needs_proof) for move in self.measure_moves(arguments, schema, facts)]
        return [self.holds_for(value) for value in values_at(self.argument, arguments, schema)]

    def measure_moves(self, arguments: Arguments, schema: dict[str, Any], facts: CallFacts) -> Iterator[Move | None]:
        """Yields the move of each value that the call gives the argument, or None where it cannot be measured."""
        is_sent = False
        for place, value in find_places(arguments):
            name = name_place(place)
            if name == self.argument or name.startswith(f"{self.argument}."):
                is_sent = True
                yield facts.measure_move(place, value)
            elif self.argument.startswith(f"{name}.") and isinstance(value, str):
                # The value may stand in JSON that is sent as text.
                is_sent = True
                yield None
        if not is_sent and any(default is not None for default in values_at(self.argument, arguments, schema)):
            yield None

    def holds_for(self, value: Any) -> bool | None:
        """Says whether the value meets the condition. Returns None if the value cannot be compared."""
        if self.test in ("above", "below"):
            return self._compare_as_number(value)
        if self.test == "is":
            return self._equals(value)
        if self.test == "is_not":
            return not self._equals(value)
        is_contained = as_words(self.value) in as_words(value)
        if self.test == "contains":
            return is_contained
        return not is_contained

    @property
    def _bound(self) -> Decimal | None:
        return as_number(as_words(self.value).removesuffix("%"))

    def _compare_move(self, move: Move | None, needs_proof: bool) -> bool | None:
        if move is None or (needs_proof and not move.is_proved):
            return None
        distance = move.percent if as_words(self.value).endswith("%") else move.amount
        bound = self._bound
        if distance is None or bound is None:
            return None
        return (distance > bound) == (self.test == "moves_more_than")

    def _compare_as_number(self, value: Any) -> bool | None:
        number = as_number(value)
        bound = as_number(self.value)
        assert isinstance(bound, Decimal)
        if number is None:
            return None
        if self.test == "above":
            return number > bound
        return number < bound

    def _equals(self, value: Any) -> bool:
        if as_words(value) == as_words(self.value):
            return True
        number = as_number(value)
        return number is not None and number == as_number(self.value)
