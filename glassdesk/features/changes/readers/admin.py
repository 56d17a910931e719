"""Lets an admin see each write's reader, correct it, and name an inverse."""

import asyncio
from dataclasses import dataclass
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Effect, Tool
from glassdesk.features.changes.readers import queries
from glassdesk.features.changes.readers.aim import Pairing
from glassdesk.features.changes.readers.checks import check_inverse, check_reader
from glassdesk.features.changes.readers.definitions import ReaderCorrection
from glassdesk.features.changes.readers.matching import argument_of
from glassdesk.features.changes.readers.service import Readers, pair
from glassdesk.gate.catalogue import AvailableTool, available_tool_of
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class WriteOverview:
    """An overview shows how a write is read back and undone, for a user whom no rule restricts."""

    pairing: Pairing
    correction: ReaderCorrection
    # These arguments were seen to set their fields.
    proved: list[str]


@dataclass(frozen=True)
class ReaderAdmin:
    readers: Readers
    toolbox: Toolbox

    async def list_tools(self, server: str, effect: Effect) -> list[Tool]:
        tools = await self._list_available(server)
        return [each.tool for each in tools if each.tool.effect == effect and not each.tool.is_private]

    async def find_tool(self, server: str, name: str, effect: Effect) -> Tool:
        """Returns a tool of the server. Raises if there is none of this name, or if it has another effect."""
        for tool in await self.list_tools(server, effect):
            if tool.name == name:
                return tool
        self.toolbox.tool(server, name)
        if effect == "read":
            raise Invalid(_("%(tool)s may change data, so it cannot be a reader.", tool=name))
        raise Invalid(_("%(tool)s changes no records, so it has no reader and undoes nothing.", tool=name))

    async def list_writes(self, server: str, limit: int, offset: int) -> list[WriteOverview]:
        writes = await self.list_tools(server, "write")
        tools = await self._list_available(server)
        return [await self._describe(write, tools) for write in writes[offset : offset + limit]]

    async def get(self, server: str, name: str) -> WriteOverview:
        return await self._describe(await self.find_tool(server, name, "write"), await self._list_available(server))

    async def correct(self, server: str, name: str, changes: dict[str, Any]) -> WriteOverview:
        """Changes the given fields of a write's correction."""
        write = await self.find_tool(server, name, "write")
        reader, inverse = changes.get("reader"), changes.get("inverse")
        if reader:
            if changes.get("is_off"):
                raise Invalid(_("Name a reader or switch reading off, not both."))
            check_reader(reader, write, await self.find_tool(server, reader.tool, "read"))
            changes = changes | {"is_off": False}
        if inverse:
            check_inverse(inverse, write, await self.find_tool(server, inverse.tool, "write"))
        await self.readers.db.run(queries.change_correction, server, name, changes)
        return await self.get(server, name)

    async def _list_available(self, server: str) -> list[AvailableTool]:
        await self.toolbox.settled()
        tools = self.toolbox.named(server).tools
        access = await self.readers.catalogue.access_of(None, server)
        return [available_tool_of(self.toolbox, tool, access) for tool in tools]

    async def _describe(self, write: Tool, tools: list[AvailableTool]) -> WriteOverview:
        correction = await self.readers.db.run(queries.get_correction, write.server, write.name)
        pairing = await asyncio.to_thread(pair, write, [each for each in tools if each.is_usable], correction)
        proofs = await self.readers.read_proofs(pairing)
        return WriteOverview(pairing, correction, sorted(set(map(argument_of, proofs))))
