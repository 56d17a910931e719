"""Lets an admin set the gate's rules, tool settings and controls, and accept tools that have changed."""

import asyncio
import difflib
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from glassdesk.core.arguments import properties_of, values_at
from glassdesk.core.concurrency import Signal
from glassdesk.core.controls import Controls, ToolSettings, validate_as
from glassdesk.core.errors import Conflict, Invalid, NotFound, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.core.users import User
from glassdesk.gate.catalogue import AvailableTool, Catalogue, available_tool_of
from glassdesk.store import pins, policies, preferences
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.store.rules import NewRule, Rule
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class Change:
    """A change says how a withheld tool differs from the version that was accepted."""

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
        return await self.db.run(preferences.get_controls)

    async def change_controls(self, changes: dict[str, Any]) -> Controls:
        controls = await self.db.run(preferences.change_controls, changes)
        self.changes.notify()
        return controls

    async def look_up_tool(self, server: str, name: str, user: User | None = None) -> AvailableTool:
        """Returns a tool with its settings, and the rules that concern the user, even if the user does not get it."""
        await self.toolbox.settled()
        access = await self.catalogue.access_of(user, server, holds_back=False)
        return available_tool_of(self.toolbox, self.toolbox.tool(server, name), access)

    async def change_tool(self, server: str, name: str, changes: dict[str, Any]) -> AvailableTool:
        available = await self.look_up_tool(server, name)
        daily_limit = validate_as(ToolSettings, changes).daily_limit
        if daily_limit:
            _check_argument(daily_limit.argument, [available.tool.schema])
        await self.db.run(policies.change_settings, server, name, changes)
        return await self.look_up_tool(server, name)

    async def change_trust(self, server: str, untrusted: bool | None) -> None:
        """Marks a whole server as untrusted or trusted. None leaves that to each tool's hints."""
        await self.db.run(policies.change_settings, server, "", {"untrusted": untrusted})

    async def list_rules(self) -> list[Rule]:
        """Returns the rules in the order in which they are tried."""
        return await self.db.run(policies.list_rules)

    async def put_rule(self, rule: NewRule, rule_id: int | None = None) -> Rule:
        """Adds a rule, or replaces the one with `rule_id`."""
        covers = await self.check_rule(rule)
        return await self.db.run(policies.put_rule, rule, covers, rule_id)

    async def check_rule(self, rule: NewRule) -> list[str] | None:
        """Raises if the rule names something that is not there. Returns the tools that it covers, if they are fixed.

        A rule that allows a whole server covers only the tools that the server has when the rule is saved.
        """
        await self.toolbox.settled()
        server = self.toolbox.named(rule.server)
        names = (await self.list_tool_names())[server.name]
        if rule.tool and rule.tool not in names:
            raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server.name, tool=rule.tool))
        schemas = await self._read_schemas(server, [rule.tool] if rule.tool else names)
        for condition in rule.conditions:
            if condition.argument:
                _check_argument(condition.argument, schemas)
        if rule.policy == "allow" and not rule.tool:
            return names
        return None

    async def list_tool_names(self) -> dict[str, list[str]]:
        """Lists the tools of each server. Of one that lists none now, as when it is off, these are the pinned ones."""
        access = await self.read_access()
        return {
            name: [tool.name for tool in server.tools] or sorted(tool for owner, tool in access.pins if owner == name)
            for name, server in self.toolbox.servers.items()
        }

    async def read_access(self) -> AccessSnapshot:
        return await self.catalogue.access_of(None)

    async def move_rule(self, rule_id: int, up: bool) -> None:
        await self.db.run(policies.move_rule, rule_id, up)

    async def remove_rule(self, rule_id: int) -> None:
        await self.db.run(policies.remove_rule, rule_id)

    async def withheld(self) -> list[Change]:
        """Returns a change for each version of a tool that waits to be accepted."""
        access = await self.catalogue.access_of(None)
        tools = [available.tool for available in self.catalogue.versions(access) if available.is_withheld]
        distinct = {(tool.server, tool.name, tool.definition): tool for tool in tools}
        return [await self._change_of(tool) for tool in distinct.values()]

    async def accept(self, server: str, name: str, digest: str) -> None:
        """Accepts a tool that has changed. `digest` names the version that the admin has seen."""
        self.toolbox.tool(server, name)  # which raises if there is no such tool
        versions = self.catalogue.named(server, name)
        seen = next((tool for tool in versions if pins.digest_of(tool) == digest), None)
        if seen is None:
            raise Conflict(_("This tool has changed again: look at the new difference first."))
        await self.db.run(pins.accept, seen, versions)
        self.changes.notify()

    async def keep_pinned(self) -> None:
        """Pins each tool as soon as it is listed, so that a change shows even if nobody has used it yet."""
        while True:
            changed = self.changes.next()
            with suppress(StorageError):
                await self.catalogue.access_of(None)  # which pins the tools that it has not seen before
            await self.changes.until(changed)

    async def _read_schemas(self, server: Server, names: list[str]) -> list[dict[str, Any]]:
        if server.tools:
            return [tool.schema for tool in server.tools if tool.name in names]
        schemas = []
        for name in names:
            definitions = await self.db.run(pins.list_definitions, server.name, name)
            schemas += [json.loads(each).get("inputSchema") or {} for each in definitions]
        return schemas

    async def _change_of(self, tool: Tool) -> Change:
        accepted = await self.db.run(pins.list_definitions, tool.server, tool.name)
        before = next(iter(accepted), "{}")
        diff = difflib.unified_diff(_lines_of(before), _lines_of(tool.definition), lineterm="")
        lines = await asyncio.to_thread(list, diff)
        # The first two lines would name the files, and those with @@ give line numbers.
        difference = [line for line in lines[2:] if not line.startswith("@@")]
        return Change(tool.server, tool.name, pins.digest_of(tool), difference)


def _lines_of(definition: str) -> list[str]:
    return json.dumps(json.loads(definition), indent=2, ensure_ascii=False).split("\n")


def _check_argument(path: str, schemas: list[dict[str, Any]]) -> None:
    """Raises if none of the schemas has this argument, since a misspelt name would make a rule that never fits."""
    names = sorted({name for schema in schemas for name in properties_of(schema)})
    if names and not any(values_at(path, {}, schema) for schema in schemas):
        raise Invalid(_("There is no argument %(path)s. There are: %(names)s.", path=path, names=", ".join(names[:30])))
