"""The assistant's own tools: finding more tools, and reading on in a long result."""

import asyncio
import json
import re
from dataclasses import dataclass

from glassdesk.agent.aliases import alias
from glassdesk.agent.window import RESULT_SHARE, head
from glassdesk.core.context import CallContext
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result, Tool
from glassdesk.gate.gate import Gate
from glassdesk.inference.embeddings import PATIENCE_SECONDS
from glassdesk.inference.models import Models
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.results import MAX_TEXT_LENGTH, WHOLE_TEXT
from glassdesk.toolbox.search import ToolSearch

SERVER = "desk"
BY_WORDS, BY_SERVER, NAMED = 6, 12, 100
SEARCHED_AT_ONCE = 1_000_000

SEARCH_TOOLS = builtin_tool(
    SERVER,
    "search_tools",
    "Find more tools, which you can then call. Use when none of your tools fits.",
    "read",
    [],
    query={"type": "string", "description": "What the tool should do"},
    server={"type": "string", "description": "Only this server's tools"},
)
READ_RESULT = builtin_tool(
    SERVER,
    "read_result",
    "Read on in a result that was cut.",
    "read",
    ["result"],
    result={"type": "string", "description": "Its id"},
    start={"type": "integer", "minimum": 0},
    find={"type": "string", "description": "Skip to these words"},
)


@dataclass(frozen=True)
class DeskTools:
    db: Database
    gate: Gate
    search: ToolSearch
    models: Models

    def builtins(self) -> list[Builtin]:
        return [Builtin(SEARCH_TOOLS, self._search_tools), Builtin(READ_RESULT, self._read_result)]

    async def _search_tools(self, call: CallContext, query: str = "", server: str = "") -> Result:
        """Among those that the gate lists for this user."""
        offers = await self.gate.list(call.user)
        tools = [
            offer.tool for offer in offers if offer.tool.for_model and (offer.tool.cues or not offer.tool.is_builtin)
        ]
        tools = [tool for tool in tools if call.ctx.may_call(tool.server, tool.name)]
        servers = sorted({tool.server for tool in tools})
        wanted = [name for name in servers if name.casefold() == server.strip().casefold()]
        if not wanted and (server.strip() or not query.strip()):
            raise Invalid(_("Give a query, or one of these servers: %(names)s", names=", ".join(servers)))
        if query.strip():
            tools = await self.search.best(tools, query, PATIENCE_SECONDS)
        tools = [tool for tool in tools if tool.server in (wanted or servers)]
        count = BY_WORDS if query.strip() else BY_SERVER
        found = {
            "tools": [{"name": alias(tool.server, tool.name), "description": _gist(tool)} for tool in tools[:count]],
            "others": "" if query.strip() else ", ".join(tool.name for tool in tools[count : count + NAMED]),
            "note": self.search.embeddings.caveat if query.strip() else "",
        }
        return Result(json.dumps({key: each for key, each in found.items() if each != ""}, ensure_ascii=False))

    async def _read_result(self, call: CallContext, result: str, start: int = 0, find: str = "") -> Result:
        step, file = await self.db.run(steps.result_in, call.ctx.thread_id, result, WHOLE_TEXT)
        text, start = file.decode(errors="replace") if file else step.result or "", int(start)
        if start >= len(text):
            raise Invalid(_("The result has only %(n)d characters.", n=len(text)))
        if find:
            found = await asyncio.to_thread(_place_of, find, text, start)
            if found is None:
                raise NotFound(_("These words do not stand in the result from there on."))
            start = max(start, found - 200)
        room = (await self.models.ready()).window * RESULT_SHARE * 0.9
        end = start + len(page := head(text[start : start + MAX_TEXT_LENGTH // 2], room))
        where = f"[Characters {start} to {end} of {len(text)}." + (
            f" To read on, start at {end}.]" if end < len(text) else "]"
        )
        return Result(f"{page}\n{where}", untrusted=step.untrusted)


def _place_of(words: str, text: str, start: int) -> int | None:
    """Finds the words in any letter case. A pattern would take the product of the two lengths, and hold up everyone."""
    wanted = _in_lower_case(words)
    for place in range(start, len(text), SEARCHED_AT_ONCE):
        found = _in_lower_case(text[place : place + SEARCHED_AT_ONCE + len(words)]).find(wanted)
        if found >= 0:
            return place + found
    return None


def _in_lower_case(text: str) -> str:
    """Keeps each letter in its place: a dotted capital I would become two, and a sigma depends on its neighbours."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def names_found_by(result: str | None) -> list[str]:
    """The names that a search gave. Its result may have been masked, or an admin's fixture."""
    return re.findall(r'"name": "([\w-]+)"', result or "")


def _gist(tool: Tool) -> str:
    return " ".join(tool.description.split())[:80]
