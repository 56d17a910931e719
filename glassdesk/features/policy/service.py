"""What an admin does to the gate: rules, tool settings, the install's controls, and accepting changed tools."""

import asyncio
import difflib
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from glassdesk.core.arguments import properties_of, values_at
from glassdesk.core.concurrency import Signal
from glassdesk.core.controls import Controls, ToolSettings, checked
from glassdesk.core.errors import Conflict, Invalid, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.core.users import User
from glassdesk.gate.catalogue import AvailableTool, Catalogue, offer_of
from glassdesk.store import pins, policies, preferences
from glassdesk.store.db.database import Database
from glassdesk.store.rules import NewRule, Rule
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class Change:
    """A tool that is withheld, since it is no longer as it was accepted."""

    server: str
    tool: str
    digest: str
    difference: list[str]  # the lines of a unified diff


@dataclass
class PolicyAdmin:
    db: Database
    catalogue: Catalogue
    toolbox: Toolbox
    changes: Signal

    async def controls(self) -> Controls:
        return await self.db.run(preferences.controls)

    async def change_controls(self, changes: dict[str, Any]) -> Controls:
        controls = await self.db.run(preferences.change_controls, changes)
        self.changes.notify()
        return controls

    async def offer(self, server: str, name: str, user: User | None = None) -> AvailableTool:
        await self.toolbox.settled()
        now = await self.catalogue.access_of(user, server, holds_back=False)
        return offer_of(self.toolbox, self.toolbox.tool(server, name), now)

    async def change_tool(self, server: str, name: str, changes: dict[str, Any]) -> AvailableTool:
        tool = (await self.offer(server, name)).tool
        if limit := checked(ToolSettings, changes).daily_limit:
            _check_argument(limit.argument, [tool])
        await self.db.run(policies.change_settings, server, name, changes)
        return await self.offer(server, name)

    async def change_trust(self, server: str, untrusted: bool | None) -> None:
        await self.db.run(policies.change_settings, server, "", {"untrusted": untrusted})

    async def put_rule(self, rule: NewRule, rule_id: int | None = None) -> Rule:
        await self.toolbox.settled()
        tools = [self.toolbox.tool(rule.server, rule.tool)] if rule.tool else self.toolbox.named(rule.server).tools
        for condition in rule.conditions:
            _check_argument(condition.argument, tools)
        covers = [tool.name for tool in tools] if rule.policy == "allow" and not rule.tool else None
        return await self.db.run(policies.put_rule, rule, covers, rule_id)

    async def withheld(self) -> list[Change]:
        offers = self.catalogue.versions(await self.catalogue.access_of(None))
        found = {(o.tool.server, o.tool.name, o.tool.definition): o.tool for o in offers if o.is_withheld}
        return [await self._change_of(tool) for tool in found.values()]

    async def accept(self, server: str, name: str, digest: str) -> None:
        """`digest` names the version that the admin has seen."""
        self.toolbox.tool(server, name)
        shown = self.catalogue.named(server, name)
        if not (tool := next((tool for tool in shown if pins.digest_of(tool) == digest), None)):
            raise Conflict(_("This tool has changed again: look at the new difference first."))
        await self.db.run(pins.accept, tool, shown)
        self.changes.notify()

    async def keep_pinned(self) -> None:
        """Pins each tool as soon as it is listed, so that a change shows even if nobody has used it yet."""
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                await self.catalogue.access_of(None)
            await self.changes.until(changed)

    async def _change_of(self, tool: Tool) -> Change:
        before = [*await self.db.run(pins.definitions, tool.server, tool.name), "{}"][0]
        lines = await asyncio.to_thread(
            list, difflib.unified_diff(_lines(before), _lines(tool.definition), lineterm="")
        )
        return Change(tool.server, tool.name, pins.digest_of(tool), [line for line in lines[2:] if line[:2] != "@@"])


def _lines(definition: str) -> list[str]:
    return json.dumps(json.loads(definition), indent=2, ensure_ascii=False).split("\n")


def _check_argument(path: str, tools: list[Tool]) -> None:
    """A misspelt name would make a rule that never fits."""
    names = sorted({name for tool in tools for name in properties_of(tool.schema)})
    if names and not any(values_at(path, {}, tool.schema) for tool in tools):
        raise Invalid(_("There is no argument %(path)s. There are: %(names)s.", path=path, names=", ".join(names[:30])))
