"""Tries a draft rule on past calls. Each verdict comes from the gate's own code, and nothing is called or saved."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from glassdesk.core.arguments import as_words, values_at
from glassdesk.core.call_facts import NO_FACTS, CallFacts
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Policy, Tool
from glassdesk.features.policy import past_calls
from glassdesk.features.policy.past_calls import PastCall
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.gate.catalogue import AvailableTool, Catalogue, available_tool_of
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.store.rule_conditions import MOVE_TESTS, ROW_TESTS, Condition
from glassdesk.store.rules import NewRule, Rule
from glassdesk.text.masking.masks import MASK

MAX_CALLS = 5000
CALLS_AT_A_TIME = 250

Cause = Literal["masked", "erased", "move", "rows", "user", "tool", "refused"]


def describe_causes() -> dict[Cause, str]:
    return {
        "masked": _("An argument that a rule tests is masked in the audit log."),
        "erased": _("Its arguments were erased, were never kept, or are too long."),
        "move": _("A rule tests how far a value moves, and the record is not read for a trial."),
        "rows": _("The number of rows in its change set is no longer known."),
        "user": _("Its user has been deleted, so their groups are not known."),
        "tool": _("Its tool is not there now."),
        "refused": _("It was refused, but not by today's rules."),
    }


class TriedCall(BaseModel):
    step_id: str
    at: datetime
    user: str
    tool: str


class ChangedCall(TriedCall):
    arguments: Arguments | None
    was: Policy
    would_be: Policy
    approvers: str


class UnjudgedCall(TriedCall):
    cause: Cause
    reason: str


class Trial(BaseModel):
    changed: list[ChangedCall] = []
    unjudged: list[UnjudgedCall] = []
    tried: int = 0
    decided_earlier: int = 0  # The draft fits these calls, but an earlier rule wins.
    limit: int = MAX_CALLS
    has_older: bool = False

    def count_changed(self) -> dict[Policy, int]:
        return Counter(call.would_be for call in self.changed)

    def count_unjudged(self) -> dict[str, int]:
        return Counter(call.reason for call in self.unjudged)


@dataclass(frozen=True)
class RuleTrials:
    db: Database
    catalogue: Catalogue
    policy_admin: PolicyAdmin

    async def run(self, rule: NewRule, replaces: int | None = None) -> Trial:
        """Tries the rule where saving would put it: after all others, or in the place of the one that it replaces."""
        draft = Rule(**rule.model_dump(), id=replaces or 0, covers=await self.policy_admin.check_rule(rule))
        access = await self.catalogue.access_of(None)
        replaced = next((each for each in access.rules if each.id == replaces), None)
        if replaces is not None and replaced is None:
            raise NotFound(_("There is no such rule: it may have been removed."))

        trial = Trial()
        for server, tool in _list_targets(draft, replaced):
            versions = [each for each in self.catalogue.versions(access) if each.tool.server == server]
            judge = _Judge(trial, access, {each.tool.name: each for each in versions}, draft, replaced)
            await self._try_calls(judge, server, tool)
        return trial

    async def _try_calls(self, judge: "_Judge", server: str, tool: str) -> None:
        before = None
        while calls := await self.db.run(past_calls.list_latest, server, tool, before, CALLS_AT_A_TIME):
            room = MAX_CALLS - judge.trial.tried
            await asyncio.to_thread(judge.try_all, calls[:room])
            if len(calls) > room:
                judge.trial.has_older = True
                return
            before = calls[-1].entry_id


def _list_targets(draft: Rule, replaced: Rule | None) -> list[tuple[str, str]]:
    """Lists the servers and tools whose calls may change. An empty tool stands for its whole server."""
    targets = [(rule.server, rule.tool) for rule in (draft, replaced) if rule]
    return [(server, tool) for server, tool in dict.fromkeys(targets) if not tool or (server, "") not in targets]


@dataclass
class _Judge:
    """A judge enters in the trial what the draft would make of one server's calls."""

    trial: Trial
    access: AccessSnapshot
    tools: dict[str, AvailableTool]
    draft: Rule
    replaced: Rule | None
    _known: dict[object, tuple[AvailableTool, AvailableTool]] = field(default_factory=dict)

    def try_all(self, calls: Sequence[PastCall]) -> None:
        for call in calls:
            self.trial.tried += 1
            cause = self._try(call)
            if cause:
                self.trial.unjudged.append(UnjudgedCall(**vars(call), cause=cause, reason=describe_causes()[cause]))

    def _try(self, call: PastCall) -> Cause | None:
        """Enters a call that would change, or returns why it cannot be judged."""
        if call.tool not in self.tools:
            return "tool"
        today, drafted = self._look_up(call)
        edited = [rule for rule in (*today.rules, *drafted.rules) if rule is self.draft or rule is self.replaced]
        if not any(_may_fit(rule, today.tool, call) for rule in edited):
            return None
        cause = _find_doubt(today, call) or _find_doubt(drafted, call)
        if cause:
            return cause

        arguments = call.arguments or {}
        facts = CallFacts(rows=call.rows or 1)
        before = today.verdict_on(arguments, facts)
        after = drafted.verdict_on(arguments, facts)
        is_passed_over = drafted.rule_for(arguments, facts) is not self.draft and self.draft in drafted.rules
        if is_passed_over and _may_fit(self.draft, today.tool, call):
            self.trial.decided_earlier += 1
        if (before.policy, before.approvers) == (after.policy, after.approvers):
            return None
        was = call.decision or before.policy
        if was == "deny" and before.policy != "deny" and after.policy != "deny":
            return "refused"
        if was != after.policy or (was == "ask" and before.approvers != after.approvers):
            changed = ChangedCall(**vars(call), was=was, would_be=after.policy, approvers=after.approvers)
            self.trial.changed.append(changed)
        return None

    def _look_up(self, call: PastCall) -> tuple[AvailableTool, AvailableTool]:
        """Returns the call's tool with the rules that concern its user: as they are, and with the draft."""
        key = (call.tool, call.groups)
        if key not in self._known:
            rules = [self.draft if rule is self.replaced else rule for rule in self.access.rules]
            if self.replaced is None:
                rules.append(self.draft)
            self._known[key] = (self._with_rules(call, self.access.rules), self._with_rules(call, rules))
        return self._known[key]

    def _with_rules(self, call: PastCall, rules: list[Rule]) -> AvailableTool:
        groups = call.groups
        if groups is None:  # The user may have been in any of them.
            groups = tuple(rule.group for rule in rules)
        available = self.tools[call.tool]
        return available_tool_of(available.source, available.tool, replace(self.access, rules=rules, groups=groups))


def _find_doubt(available: AvailableTool, call: PastCall) -> Cause | None:
    """Says why it is not known which rule wins, or returns None if it is known."""
    for rule in available.rules:
        if not _may_fit(rule, available.tool, call):
            continue
        if rule.group and call.groups is None:
            return "user"
        causes = [_find_gap(condition, available.tool, call) for condition in rule.conditions]
        return next(filter(None, causes), None)
    return None


def _may_fit(rule: Rule, tool: Tool, call: PastCall) -> bool:
    """Tells whether the call meets all those of the rule's conditions that can be tested."""
    testable = [condition for condition in rule.conditions if not _find_gap(condition, tool, call)]
    facts = CallFacts(rows=call.rows or 1)
    return rule.model_copy(update={"conditions": testable}).fits(tool, call.arguments or {}, facts)


def _find_gap(condition: Condition, tool: Tool, call: PastCall) -> Cause | None:
    """Says what the audit log lacks for this condition to be tested."""
    if condition.test in ROW_TESTS:
        return "rows" if call.rows is None else None
    if call.arguments is None:
        return "erased"
    if condition.test in MOVE_TESTS:
        is_sent = bool(list(condition.measure_moves(call.arguments, tool.schema, NO_FACTS)))
        return "move" if is_sent else None
    if _is_masked(condition.argument, call.arguments, tool):
        return "masked"
    return None


def _is_masked(path: str, arguments: Arguments, tool: Tool) -> bool:
    """Tells whether the value at this path has a mask in it, or lies inside one."""
    if any(MASK in as_words(value) for value in values_at(path, arguments, tool.schema)):
        return True
    while "." in path:
        path = path.rpartition(".")[0]
        if any(isinstance(value, str) and MASK in value for value in values_at(path, arguments, tool.schema)):
            return True
    return False
