"""Defines the tools that remember, recall and forget, and gives each turn the memories that bear on it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.arguments import as_words
from glassdesk.core.builtin_servers import MEMORIES as SERVER
from glassdesk.core.context import CallContext, RunContext
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import Result
from glassdesk.core.users import User
from glassdesk.features.memories import queries
from glassdesk.features.memories.service import MAX_LENGTH, Memories
from glassdesk.gate.gate import Gate
from glassdesk.inference.lexical import NEGATION, terms_of
from glassdesk.store import masks, steps
from glassdesk.store.publishing import publish_step
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import MemoryRow
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

RECALL = "recall"
MEMORIES_PER_TURN = 3
MEMORIES_PER_SEARCH = 8

Fact = Annotated[str, Schema(maxLength=MAX_LENGTH)]


@dataclass(frozen=True)
class MemoryTools:
    memories: Memories
    gate: Gate

    @tool(SERVER, "write", is_private=True, memorises=True)
    async def remember(
        self,
        call: CallContext,
        text: Annotated[Fact, Schema(description="The fact, in the user's own words")],
        replaces: Annotated[Fact, Schema(description="A saved fact that is no longer true")] = "",
    ) -> Result:
        """Remember a fact for later chats. Use whenever the user asks you to remember or keep something in mind."""
        outdated_text = None
        # A small model names a memory just because it can, so one on another subject is kept.
        if _are_related(text, replaces):
            outdated = _find_named(await self.memories.all(call.user), replaces)
            if outdated:
                outdated_text = outdated.text
        row, replaced = await self.memories.add(call.user, text, outdated_text)
        note = ""
        if replaces and not replaced:
            note = _("No memory was replaced, so the earlier ones stay.")
        return _result_of(remembered=row.text, replaced=replaced, note=note)

    @tool(SERVER, "read")
    async def recall(self, call: CallContext, query: str) -> Result:
        """Search the saved facts about the user."""
        rows = await self.memories.search(call.ctx.author, query) or await self.memories.all(call.user)
        if not rows:
            return Result(_("Nothing has been remembered yet."))
        return Result(_as_list(rows[:MEMORIES_PER_SEARCH], await self.memories.caveat_for(call.ctx.author)))

    @tool(SERVER, "write", is_private=True)
    async def forget(self, call: CallContext, text: Fact) -> Result:
        """Forget a fact that was remembered."""
        row = _find_named(await self.memories.all(call.user), text)
        if not row:
            nearest = await self.memories.find_best(call.ctx.author, text, MEMORIES_PER_TURN)
            texts = json.dumps([each.text for each in nearest], ensure_ascii=False)
            raise NotFound(_("Nothing was forgotten: give a memory's exact words. The nearest: %(texts)s", texts=texts))
        await self.memories.remove(call.user, row.id)
        return _result_of(forgotten=row.text)

    async def recall_for_turn(self, ctx: RunContext, message: str) -> None:
        """Stores the best memories for a message as a step, where the agent finds them."""
        db = self.memories.db
        if not ctx.may_call(SERVER, RECALL) or not await db.run(queries.any_exist, user_id=ctx.user.id):
            return
        if not await self._may_recall_without_approval(ctx.user):
            return
        rows = await self.memories.find_best(ctx.author, message, MEMORIES_PER_TURN)
        if not rows:
            return
        caveat = await self.memories.caveat_for(ctx.author) if len(rows) == MEMORIES_PER_TURN else ""
        masker = await db.run(masks.get_masker)
        text = masker.mask_text(_as_list(rows, caveat))
        step = await publish_step(db, ctx, steps.begin_own, new_id(), "memory", RECALL, server=SERVER)
        await publish_step(db, ctx, steps.end, step.id, Outcome("ok", text))

    async def _may_recall_without_approval(self, user: User) -> bool:
        access = await self.gate.catalogue.access_of(user, SERVER)
        available = self.gate.catalogue.available_tools(access, user)
        allowed = [each.tool.name for each in available if each.verdict_on({}).policy == "allow"]
        return RECALL in allowed and not access.leaves_out(SERVER, RECALL)


def _are_related(one: str, other: str) -> bool:
    """Tells whether two facts share a word other than "user", which most facts have."""
    shared = set(terms_of(one)) & set(terms_of(other))
    return bool(shared - set(terms_of("user")))


def _find_named(rows: Sequence[MemoryRow], words: str) -> MemoryRow | None:
    """Finds the memory with this text, or the only one that has all of these words. The nearest is not good enough."""
    text = as_words(words).removeprefix("- ")
    for row in rows:
        if as_words(row.text) == text:
            return row
    wanted = set(terms_of(words))
    if not wanted:
        return None
    matches = [row for row in rows if wanted <= set(terms_of(row.text))]
    if NEGATION.search(words):
        matches = [row for row in matches if NEGATION.search(row.text)]
    if len(matches) == 1:
        return matches[0]
    return None


def _as_list(rows: Sequence[MemoryRow], caveat: str) -> str:
    lines = [f"- {row.text}" for row in rows]
    return "\n".join([*lines, caveat]).strip()


def _result_of(**fields: object) -> Result:
    return Result(json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False))
