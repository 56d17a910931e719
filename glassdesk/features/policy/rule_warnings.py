"""Finds what keeps a rule from doing what its admin meant: it is never reached, or nobody could approve its calls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from glassdesk.core.i18n import _
from glassdesk.core.users import User, is_in_group
from glassdesk.features.policy.overlaps import covers, exclude_each_other
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.rules import Rule
from glassdesk.web.views.wording import describe_policies


@dataclass(frozen=True)
class RuleReview:
    rules: Sequence[Rule]
    users: Sequence[User]
    tools: Mapping[str, Sequence[str]]  # the names of each server's tools
    access: AccessSnapshot

    def warnings_by_rule(self) -> dict[int, list[str]]:
        return {
            rule.id: [
                *self._about_tools(rule),
                *self._about_order(rule, self.rules[:place]),
                *_about_conditions(rule),
                *self._about_people(rule),
            ]
            for place, rule in enumerate(self.rules)
        }

    def _about_tools(self, rule: Rule) -> Iterator[str]:
        tools = self.tools.get(rule.server, ())
        if rule.tool and tools and rule.tool not in tools:
            yield _("This rule never applies, since the server no longer has this tool.")
        own_policy = self.access.settings_of(rule.server, rule.tool).policy
        if own_policy in ("deny", "mock"):
            words = describe_policies()[own_policy]
            yield _("This rule never applies, since the tool is set to %(policy)s on its server's page.", policy=words)
        if rule.covers is not None:
            new_tools = [name for name in tools if name not in rule.covers]
            if new_tools:
                yield _("Not the new tools, until you save it again: %(names)s", names=", ".join(new_tools))

    def _about_order(self, rule: Rule, earlier: Sequence[Rule]) -> Iterator[str]:
        for number, other in enumerate(earlier, 1):
            if covers(other, rule):
                yield _("Rule %(n)d fits the same calls and comes first, so it wins. Move this one above it.", n=number)
                return

    def _about_people(self, rule: Rule) -> Iterator[str]:
        if rule.group and not self._members_of(rule.group):
            yield _("Nobody is in %(group)s.", group=rule.group)
        if not rule.approvers:
            return
        approvers = self._members_of(rule.approvers)
        if not approvers:
            yield _("Nobody in %(group)s can sign in, so nobody can approve these calls.", group=rule.approvers)
        elif len(approvers) == 1 and (not rule.group or is_in_group(rule.group, approvers[0].groups)):
            names = {"name": approvers[0].name, "group": rule.approvers}
            yield _("%(name)s is the only one in %(group)s, so nobody can approve their own calls.", **names)

    def _members_of(self, group: str) -> list[User]:
        return [user for user in self.users if not user.disabled and is_in_group(group, user.groups)]


def _about_conditions(rule: Rule) -> Iterator[str]:
    for condition in rule.conditions:
        if condition.value:
            continue
        if condition.test == "contains":
            yield _("The value for %(name)s is empty, so every call meets this condition.", name=condition.argument)
        elif condition.test == "lacks":
            yield _("The value for %(name)s is empty, so no call meets this condition.", name=condition.argument)
        else:
            yield _("The value for %(name)s is empty, so it is compared with empty text.", name=condition.argument)
    for one, other in combinations(rule.conditions, 2):
        if exclude_each_other(one, other):
            yield _("No value meets both conditions: %(one)s, and %(other)s.", one=one, other=other)
