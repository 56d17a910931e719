"""Ties a standing approval to the work and the tool as they are now, and suggests one for each write of a routine."""

import json
from dataclasses import dataclass

from glassdesk.agent.aliases import alias_for
from glassdesk.core.changes import is_proposal
from glassdesk.core.errors import Forbidden, GlassdeskError, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.preparing import PlannedWrite
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.standing_approval import Scope, StandingGrant, names_recipients
from glassdesk.gate.gate import Gate
from glassdesk.store import pins
from glassdesk.store.db.expectations import version_of


@dataclass(frozen=True)
class Suggestion:
    scope: Scope
    is_change_set: bool  # Its owner has yet to give the bounds.

    @property
    def key(self) -> str:
        """Names it by its contents, so that what is approved is what was shown."""
        return version_of(self.scope.model_dump())

    @property
    def varying_recipients(self) -> list[str]:
        """Lists the arguments for which no standing approval can be given."""
        return [name for name in self.scope.varying if names_recipients(name)]


@dataclass(frozen=True)
class Grants:
    gate: Gate
    launcher: Launcher

    async def make(self, user: User, work: Work, scope: Scope) -> StandingGrant:
        if user.is_agent:
            raise Forbidden(_("A token that was issued to an agent cannot decide approvals: a person must."))
        if is_proposal(scope.server):
            raise Invalid(_("For a change set, name the tool that its rows call, and give both bounds."))
        scope.check()
        return StandingGrant(
            **scope.model_dump(include=set(Scope.model_fields)),
            tool_version=pins.version_of(await self.get_tool(user, scope.server, scope.tool)),
            work_digest=await self.launcher.digest_of(user, work),
        )

    async def has_lapsed(self, user: User, grant: StandingGrant, work: Work) -> bool:
        try:
            tool_version = pins.version_of(await self.get_tool(user, grant.server, grant.tool))
            work_digest = await self.launcher.digest_of(user, work)
        except GlassdeskError:  # The tool or the work is gone.
            return True
        return not grant.was_given_for(tool_version, work_digest)

    async def get_tool(self, user: User, server: str, name: str) -> Tool:
        for available in await self.gate.list(user, server):
            if available.tool.name == name:
                return available.tool
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))

    async def list_writes(self, user: User) -> list[Tool]:
        """Lists the tools for which a standing approval can be of use."""
        tools = [available.tool for available in await self.gate.list(user)]
        writes = [tool for tool in tools if tool.effect == "write" and not tool.is_private]
        return [tool for tool in writes if not is_proposal(tool.server) and tool.server != "schedules"]

    async def suggest(self, user: User, work: Work) -> list[Suggestion]:
        """Suggests a scope for each write of a routine. The calls of other work are not known beforehand."""
        if work.kind != "routine":
            return []
        prepared = await self.launcher.prepare(user, work, checks_files=False)
        tools = {alias_for(tool.server, tool.name): tool for tool in await self.list_writes(user)}
        suggestions = [_suggest_for(write, tools) for write in await self.launcher.list_writes(user, prepared)]
        return [suggestion for suggestion in suggestions if suggestion]


def _suggest_for(write: PlannedWrite, tools: dict[str, Tool]) -> Suggestion | None:
    if not is_proposal(write.server):
        if alias_for(write.server, write.tool) not in tools:
            return None
        scope = Scope(server=write.server, tool=write.tool, pinned=write.pinned, varying=write.varying)
        return Suggestion(scope, is_change_set=False)
    tool = tools.get(str(write.pinned.get("tool")))
    template = write.pinned.get("arguments")
    if tool is None or not isinstance(template, dict):
        return None
    varying = [name for name, value in template.items() if _takes_a_cell(value)]
    pinned = {name: value for name, value in template.items() if name not in varying}
    return Suggestion(Scope(server=tool.server, tool=tool.name, pinned=pinned, varying=varying), is_change_set=True)


def _takes_a_cell(value: object) -> bool:
    return "{{" in json.dumps(value)
