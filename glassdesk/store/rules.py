"""Defines a policy rule, and tells whether a call fits it."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from glassdesk.core.arguments import as_number, as_words, values_at
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Policy, Tool, label, title
from glassdesk.core.users import is_in_group
from glassdesk.text.masking.masks import MASK
from glassdesk.text.masking.names import Names

Test = Literal["above", "below", "is", "is_not", "contains", "lacks"]

_NAMES = Names(masked=(), exempt=())


def _tidy_spaces(name: object) -> object:
    return " ".join(name.split()) if isinstance(name, str) else name


def _spell_boolean(value: object) -> object:
    return as_words(value) if isinstance(value, bool) else value


Group = Annotated[str, BeforeValidator(_tidy_spaces)]


def describe_tests() -> dict[Test, str]:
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
    value: Annotated[str, Field(max_length=1000), BeforeValidator(_spell_boolean)]

    @model_validator(mode="after")
    def _compares_with_a_number(self) -> Self:
        if self.test in ("above", "below") and as_number(self.value) is None:
            raise ValueError(_("%(value)s is not a plain number, such as 1500.50", value=self.value or '""'))
        return self

    def __str__(self) -> str:
        """Puts the condition into words.

        Users read these on cards, and the audit log keeps them, so a secret that is compared with is masked.
        """
        is_secret = _NAMES.holds_secret(self.argument, self.value) and self.test not in ("above", "below")
        shown = MASK if is_secret and self.value else self.value
        names = {"name": self.argument, "value": shown}
        return {
            "above": _("%(name)s is above %(value)s", **names),
            "below": _("%(name)s is below %(value)s", **names),
            "is": _("%(name)s is %(value)s", **names),
            "is_not": _("%(name)s is not %(value)s", **names),
            "contains": _("%(name)s contains %(value)s", **names),
            "lacks": _("%(name)s does not contain %(value)s", **names),
        }[self.test]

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


class NewRule(BaseModel, frozen=True, extra="forbid", from_attributes=True):
    server: str
    tool: str = ""  # empty for every tool of the server
    group: Group = Field("", max_length=100)  # empty for everyone
    conditions: list[Condition] = Field([], max_length=10)
    policy: Policy
    approvers: Group = Field("", max_length=100)  # empty if the user who asked approves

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
        subject = title(self.server, self.tool) if self.tool else _("All of %(server)s", server=label(self.server))
        parts = [subject]
        if self.group:
            parts.append(_("for %(group)s", group=self.group))
        if self.conditions:
            parts.append(_("when %(tests)s", tests=_(" and ").join(map(str, self.conditions))))
        return ", ".join(parts)

    def concerns(self, tool: Tool, groups: tuple[str, ...]) -> bool:
        """Says whether the rule is about this tool, and about a user who is in these groups."""
        if tool.server != self.server or not self._names_tool(tool):
            return False
        return not self.group or is_in_group(self.group, groups)

    def fits(self, tool: Tool, arguments: Arguments) -> bool:
        """Says whether the arguments meet all of the rule's conditions.

        If a value cannot be compared, a rule that allows does not apply, and any other rule does. Of a list of values,
        each must meet a condition for a rule that allows, and one is enough for any other rule.
        """
        for condition in self.conditions:
            values = values_at(condition.argument, arguments, tool.schema)
            results = [condition.holds_for(value) for value in values]
            if self.policy == "allow":
                is_met = bool(results) and all(results)
            else:
                is_met = any(result is not False for result in results)
            if not is_met:
                return False
        return True

    def _names_tool(self, tool: Tool) -> bool:
        if self.tool:
            return tool.name == self.tool
        return self.covers is None or tool.name in self.covers
