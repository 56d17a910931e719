"""Defines the agent's own tools, with which it finds more tools and reads on in a long result."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Annotated

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.window import RESULT_SHARE, head_of
from glassdesk.core.builtin_servers import DESK
from glassdesk.core.context import CallContext
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result, Tool
from glassdesk.gate.gate import Gate
from glassdesk.inference.embeddings import PATIENCE_SECONDS
from glassdesk.inference.models import Models
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import definition_of, tool
from glassdesk.toolbox.results import MAX_TEXT_LENGTH, WHOLE_TEXT_FILE
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.signatures import Schema

# A search by words describes this many tools.
BY_WORDS = 6
# A search by server alone describes this many, and names up to `NAMED` more.
BY_SERVER = 12
NAMED = 100
# A result is searched for words in pieces of this many characters.
SEARCHED_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class DeskTools:
    db: Database
    gate: Gate
    search: ToolSearch
    models: Models

    @tool(DESK, "read")
    async def search_tools(
        self,
        call: CallContext,
        query: Annotated[str, Schema(description="What the tool should do")] = "",
        server: Annotated[str, Schema(description="Only this server's tools")] = "",
    ) -> Result:
        """Find more tools, which you can then call. Use when none of your tools fits."""
        tools = await self._list_searchable(call)
        servers = sorted({each.server for each in tools})
        wanted = [name for name in servers if name.casefold() == server.strip().casefold()]
        has_query = bool(query.strip())
        if not wanted and (server.strip() or not has_query):
            raise Invalid(_("Give a query, or one of these servers: %(names)s", names=", ".join(servers)))

        if has_query:
            tools = await self.search.best(tools, query, PATIENCE_SECONDS, call.ctx.author)
        if wanted:
            tools = [each for each in tools if each.server in wanted]
        if has_query:
            caveat = await self.search.embeddings.caveat_for(call.ctx.author)
            found = {"tools": _describe(tools[:BY_WORDS]), "note": caveat}
        else:
            others = tools[BY_SERVER : BY_SERVER + NAMED]
            found = {"tools": _describe(tools[:BY_SERVER]), "others": ", ".join(each.name for each in others)}
        return Result(json.dumps({key: value for key, value in found.items() if value != ""}, ensure_ascii=False))

    @tool(DESK, "read")
    async def read_result(
        self,
        call: CallContext,
        result: Annotated[str, Schema(description="Its id")],
        start: Annotated[int, Schema(minimum=0)] = 0,
        find: Annotated[str, Schema(description="Skip to these words")] = "",
    ) -> Result:
        """Read on in a result that was cut."""
        step, whole = await self.db.run(steps.find_result, call.ctx.thread_id, result, WHOLE_TEXT_FILE)
        text = step.result or ""
        if whole:
            text = whole.decode(errors="replace")
        start = int(start)  # JSON Schema counts 2.0 as an integer
        if start >= len(text):
            raise Invalid(_("The result has only %(n)d characters.", n=len(text)))
        if find:
            found = await asyncio.to_thread(_find_words, find, text, start)
            if found is None:
                raise NotFound(_("These words do not stand in the result from there on."))
            start = max(start, found - 200)

        model = (await ModelClient.for_run(call.ctx, self.db, self.models)).model
        page = head_of(text[start : start + MAX_TEXT_LENGTH // 2], model.window * RESULT_SHARE * 0.9)
        end = start + len(page)
        position = f"Characters {start} to {end} of {len(text)}."
        if end < len(text):
            position += f" To read on, start at {end}."
        return Result(f"{page}\n[{position}]", untrusted=step.untrusted)

    async def _list_searchable(self, call: CallContext) -> list[Tool]:
        """Lists the tools that this run may call, except built-in ones without cues, which need no search."""
        tools = [available.tool for available in await self.gate.list(call.user) if available.tool.for_model]
        tools = [each for each in tools if each.cues or not each.is_builtin]
        return [each for each in tools if call.ctx.may_call(each.server, each.name)]


SEARCH_TOOLS = definition_of(DeskTools.search_tools)
READ_RESULT = definition_of(DeskTools.read_result)


def _find_words(words: str, text: str, start: int) -> int | None:
    """Returns where the words first stand in the text from `start` on, in any letter case.

    A regular expression could take time in proportion to the product of the two lengths, and hold up everyone.
    """
    wanted = _lower(words)
    for place in range(start, len(text), SEARCHED_AT_ONCE):
        found = _lower(text[place : place + SEARCHED_AT_ONCE + len(words)]).find(wanted)
        if found >= 0:
            return place + found
    return None


def _lower(text: str) -> str:
    """Puts text in lower case, letter for letter.

    With `str.lower` alone, a dotted capital I would become two characters, and a sigma would depend on its neighbours.
    """
    return text.replace("İ", "i").lower().replace("ς", "σ")


def names_found_by(result: str | None) -> list[str]:
    """Returns the names in a search's result. That may be masked or an admin's fixture, so it may not be JSON."""
    return re.findall(r'"name": "([\w-]+)"', result or "")


def _describe(tools: list[Tool]) -> list[dict[str, str]]:
    return [
        {"name": alias_for(each.server, each.name), "description": " ".join(each.description.split())[:80]}
        for each in tools
    ]
