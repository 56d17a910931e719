"""Defines a policy rule, and tells whether a call fits it."""

from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from glassdesk.core.call_facts import NO_FACTS, CallFacts
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Policy, Tool, proper_name, title
from glassdesk.core.users import is_in_group
from glassdesk.store.rule_conditions import MOVE_TESTS, Condition


def _tidy_spaces(name: object) -> object:
    return " ".join(name.split()) if isinstance(name, str) else name


Group = Annotated[str, BeforeValidator(_tidy_spaces)]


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
        if self.tool:
            parts = [title(self.server, self.tool)]
        else:
            parts = [_("All of %(server)s", server=proper_name(self.server))]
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

    @property
    def tests_a_move(self) -> bool:
        """Says whether the rule needs the record's present values."""
        return any(condition.test in MOVE_TESTS for condition in self.conditions)

    def fits(self, tool: Tool, arguments: Arguments, facts: CallFacts = NO_FACTS) -> bool:
        """Says whether the call meets all of the rule's conditions.

        If a value cannot be compared, a rule that allows does not apply, and any other rule does. Of a list of values,
        each must meet a condition for a rule that allows, and one is enough for any other rule.
        """
        for condition in self.conditions:
            results = condition.test_call(arguments, tool.schema, facts, needs_proof=self.policy == "allow")
            if self.policy == "allow":
                is_met = bool(results) and all(results)
            else:
                is_met = any(result is not False for result in results)
            if not is_met:
                return False
        return True

    def is_escaped_by_a_guess(self, tool: Tool, arguments: Arguments, facts: CallFacts) -> bool:
        """Says of a call that does not fit whether it would, if moves from unproved fields could not be measured."""
        if self.policy == "allow" or not self.tests_a_move:
            return False
        for condition in self.conditions:
            results = condition.test_call(arguments, tool.schema, facts, needs_proof=True)
            if all(result is False for result in results):
                return False
        return True

    def _names_tool(self, tool: Tool) -> bool:
        if self.tool:
            return tool.name == self.tool
        return self.covers is None or tool.name in self.covers
