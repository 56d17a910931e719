"""The tools of every source, each with all that an admin has set for it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from glassdesk.core.context import ToolSource
from glassdesk.core.controls import ToolSettings
from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.core.tools import Arguments, Policy, Tool
from glassdesk.core.users import User
from glassdesk.store import access, pins
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.store.rules import Rule


@dataclass(frozen=True)
class AvailableTool:
    source: ToolSource
    tool: Tool  # with what an admin has overruled of its server's hints
    settings: ToolSettings
    rules: Sequence[Rule]  # those that concern this tool and this user, in their order
    is_withheld: bool

    @property
    def own_policy(self) -> Policy:
        return self.settings.policy or ("allow" if self.tool.effect == "read" or self.tool.is_private else "ask")

    @property
    def policy(self) -> Policy:
        """Before the arguments are known. It is "deny" only if every call would be denied."""
        usual = next((rule for rule in self.rules if not rule.conditions), None)
        policy = usual.policy if usual else self.own_policy
        exceptions = self.rules[: self.rules.index(usual)] if usual else self.rules
        return next((rule.policy for rule in exceptions if policy == "deny" != rule.policy), policy)

    @property
    def is_usable(self) -> bool:
        return not self.is_withheld and self.policy != "deny"

    def rule_for(self, arguments: Arguments) -> Rule | None:
        return next((rule for rule in self.rules if rule.fits(self.tool, arguments)), None)

    def verdict_on(self, arguments: Arguments) -> Verdict:
        if rule := self.rule_for(arguments):
            return Verdict(rule.policy, str(rule), rule.approvers)
        if self.settings.policy:
            return Verdict(self.own_policy, _("The tool's own policy"))
        if self.tool.is_private:
            return Verdict(self.own_policy, _("The default for built-in tools"))
        words = _("The default for reads") if self.tool.effect == "read" else _("The default for writes")
        return Verdict(self.own_policy, words)


@dataclass(frozen=True)
class Catalogue:
    db: Database
    sources: Sequence[ToolSource]
    _usable: LRUCache[Hashable, tuple[object, list[AvailableTool]]] = field(default_factory=lambda: LRUCache(64))

    async def access_of(self, user: User | None, server: str | None = None, holds_back: bool = True) -> AccessSnapshot:
        """Checked against the database each time, so that a change holds at once, in every process."""
        now = await self.db.run(access.read, user.id if user else None, server, holds_back)
        if unseen := self._unpinned(user, now):
            await self.db.run(pins.pin_new, unseen)
            now = await self.db.run(access.read, user.id if user else None, server, holds_back)
        return now

    def offers(self, now: AccessSnapshot, user: User | None, name: str | None = None) -> list[AvailableTool]:
        return [
            offer_of(source, tool, now)
            for source in self.sources
            for tool in source.tools(user)
            if name in (None, tool.name) and now.switches.get(tool.server)
        ]

    def usable(self, now: AccessSnapshot, user: User | None) -> Sequence[AvailableTool]:
        """Worked out once for all who have the same tools and standing."""
        tools = [tool for source in self.sources for tool in source.tools(user)]
        key = now.edition, now.groups, now.left_out, tuple(now.switches.items()), tuple(map(id, tools))
        if (kept := self._usable.get(key)) is None:
            offers = [each for each in self.offers(now, user) if not now.leaves_out(each.tool.server, each.tool.name)]
            kept = self._usable[key] = tools, [each for each in offers if each.is_usable]  # which keeps the ids theirs
        return kept[1]

    def versions(self, now: AccessSnapshot) -> list[AvailableTool]:
        """For an admin: also of servers that are off, and as shown to single users."""
        return [offer_of(source, tool, now) for source in self.sources for tool in source.versions()]

    def named(self, server: str, name: str) -> list[Tool]:
        return [t for source in self.sources for t in source.versions() if (t.server, t.name) == (server, name)]

    def _unpinned(self, user: User | None, now: AccessSnapshot) -> list[Tool]:
        return [
            tool
            for source in self.sources
            for tool in (source.tools(user) if user else source.versions())
            if tool.definition and (tool.server, tool.name) not in now.pins and tool.server in now.switches
        ]


def offer_of(source: ToolSource, tool: Tool, now: AccessSnapshot) -> AvailableTool:
    settings = now.settings_of(tool.server, tool.name)
    overruled = settings.model_dump(include={"effect", "untrusted", "outside"}, exclude_none=True)
    if settings.effect == "read" and tool.effect == "write" and overruled.get("outside", tool.outside):
        overruled.setdefault("untrusted", True)  # as if its server had said that it reads an open world
    # No rule makes a tool run that an admin has set not to.
    rules = [] if settings.policy in ("deny", "mock") else [r for r in now.rules if r.concerns(tool, now.groups)]
    is_withheld = bool(tool.definition) and pins.digest_of(tool) not in now.pins.get((tool.server, tool.name), ())
    return AvailableTool(source, replace(tool, **overruled) if overruled else tool, settings, rules, is_withheld)
