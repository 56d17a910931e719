"""A policy rule, and whether a call fits it."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from glassdesk.core.arguments import as_number, as_words, values_at
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Policy, Tool, label, title
from glassdesk.core.users import is_in
from glassdesk.text.masking.masks import MASK
from glassdesk.text.masking.names import Names

Test = Literal["above", "below", "is", "is_not", "contains", "lacks"]
Group = Annotated[str, BeforeValidator(lambda name: " ".join(name.split()) if isinstance(name, str) else name)]

_NAMES = Names(masked=(), exempt=())


def test_words() -> dict[Test, str]:
    return {
        "above": _("is above"),
        "below": _("is below"),
        "is": _("is"),
        "is_not": _("is not"),
        "contains": _("contains"),
        "lacks": _("does not contain"),
    }


class Condition(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True):
    argument: str = Field(min_length=1, max_length=200)
    test: Test
    value: Annotated[str, Field(max_length=1000), BeforeValidator(lambda v: as_words(v) if type(v) is bool else v)]

    @model_validator(mode="after")
    def _compares_with_a_number(self) -> Self:
        if self.test in ("above", "below") and as_number(self.value) is None:
            raise ValueError(_("%(value)s is not a plain number, such as 1500.50", value=self.value or '""'))
        return self

    def __str__(self) -> str:
        """Users read this on cards, and the audit log keeps it, so a secret that is compared with is masked."""
        is_secret = _NAMES.holds_secret(self.argument, self.value) and self.test not in ("above", "below")
        names = {"name": self.argument, "value": MASK if is_secret and self.value else self.value}
        return {
            "above": _("%(name)s is above %(value)s", **names),
            "below": _("%(name)s is below %(value)s", **names),
            "is": _("%(name)s is %(value)s", **names),
            "is_not": _("%(name)s is not %(value)s", **names),
            "contains": _("%(name)s contains %(value)s", **names),
            "lacks": _("%(name)s does not contain %(value)s", **names),
        }[self.test]

    def holds_for(self, value: Any) -> bool | None:
        """None if that cannot be told."""
        number, ours = as_number(value), as_number(self.value)
        if self.test in ("above", "below"):
            assert isinstance(ours, Decimal)
            return None if number is None else number > ours if self.test == "above" else number < ours
        words, wanted = as_words(value), as_words(self.value)
        if self.test in ("is", "is_not"):
            return (words == wanted or (number is not None and number == ours)) == (self.test == "is")
        return (wanted in words) == (self.test == "contains")


class NewRule(BaseModel, frozen=True, extra="forbid", from_attributes=True):
    server: str
    tool: str = ""  # or every tool of the server
    group: Group = Field("", max_length=100)  # or everyone
    conditions: list[Condition] = Field([], max_length=10)
    policy: Policy
    approvers: Group = Field("", max_length=100)  # or the user who asked

    @model_validator(mode="after")
    def _approvers_are_asked(self) -> Self:
        if self.approvers and self.policy != "ask":
            raise ValueError(_("only a rule that asks can name approvers"))
        return self


class Rule(NewRule, frozen=True):
    id: int
    # A rule that allows a whole server covers the tools that it had then, and none that came later.
    covers: list[str] | None = None

    def __str__(self) -> str:
        parts = [
            title(self.server, self.tool) if self.tool else _("All of %(server)s", server=label(self.server)),
            self.group and _("for %(group)s", group=self.group),
            self.conditions and _("when %(tests)s", tests=_(" and ").join(map(str, self.conditions))),
        ]
        return ", ".join(str(part) for part in parts if part)

    def concerns(self, tool: Tool, groups: tuple[str, ...]) -> bool:
        is_named = tool.name == self.tool if self.tool else self.covers is None or tool.name in self.covers
        return tool.server == self.server and is_named and (not self.group or is_in(self.group, groups))

    def fits(self, tool: Tool, arguments: Arguments) -> bool:
        """In doubt, a rule that allows does not fit, and any other does. The same goes for a list of values."""
        for condition in self.conditions:
            found = [condition.holds_for(value) for value in values_at(condition.argument, arguments, tool.schema)]
            if not (bool(found) and all(found) if self.policy == "allow" else any(held is not False for held in found)):
                return False
        return True
