"""Memory in the chat: the tools that remember, recall and forget, and the memories that each turn is given."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glassdesk.core.arguments import as_words
from glassdesk.core.context import CallContext, RunContext
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import MEMORIES as SERVER
from glassdesk.core.tools import Result
from glassdesk.features.memories.queries import any_exist
from glassdesk.features.memories.service import MAX_LENGTH, Memories
from glassdesk.gate.gate import Gate
from glassdesk.inference.lexical import NEGATION, terms
from glassdesk.store import masks, steps
from glassdesk.store.publishing import publish_step
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import MemoryRow
from glassdesk.toolbox.builtin import Builtin, builtin_tool

FOR_EACH_TURN, FOR_A_SEARCH = 3, 8

_FACT = {"type": "string", "maxLength": MAX_LENGTH}
_REMEMBER = builtin_tool(
    SERVER,
    "remember",
    "Remember a fact for later chats. Use whenever the user asks you to remember or keep something in mind.",
    "write",
    ["text"],
    text=_FACT | {"description": "The fact, in the user's own words"},
    replaces=_FACT | {"description": "A saved fact that is no longer true"},
)
_RECALL = builtin_tool(
    SERVER, "recall", "Search the saved facts about the user.", "read", ["query"], query={"type": "string"}
)
_FORGET = builtin_tool(SERVER, "forget", "Forget a fact that was remembered.", "write", ["text"], text=_FACT)


@dataclass(frozen=True)
class MemoryTools:
    memories: Memories
    gate: Gate

    def builtins(self) -> list[Builtin]:
        return [
            Builtin(replace(_REMEMBER, memorises=True), self._remember),
            Builtin(_RECALL, self._recall),
            Builtin(_FORGET, self._forget),
        ]

    async def bring_to_mind(self, ctx: RunContext, message: str) -> None:
        """Stores the best memories as a step, where the agent finds them. Only if the user may recall unasked."""
        db = self.memories.db
        if not ctx.may_call(SERVER, _RECALL.name) or not await db.run(any_exist, user_id=ctx.user.id):
            return
        now = await self.gate.catalogue.access_of(ctx.user, SERVER)
        allowed = [o.tool for o in self.gate.catalogue.offers(now, ctx.user) if o.verdict_on({}).policy == "allow"]
        may_recall = any(tool.name == _RECALL.name for tool in allowed) and not now.leaves_out(SERVER, _RECALL.name)
        if may_recall and (rows := await self.memories.best(ctx.user, message, FOR_EACH_TURN)):
            caveat = self.memories.embeddings.caveat if len(rows) == FOR_EACH_TURN else ""
            masker = await db.run(masks.masker)
            text = masker.mask_text(_as_list(rows, caveat))
            step = await publish_step(db, ctx, steps.begin_own, new_id(), "memory", _RECALL.name, server=SERVER)
            await publish_step(db, ctx, steps.end, step.id, Outcome("ok", text))

    async def _remember(self, requester: CallContext, text: str, replaces: str = "") -> Result:
        # A small model names a memory just because it can, so one on another subject is kept.
        is_related = bool(set(terms(text)) & set(terms(replaces)) - set(terms("user")))
        named = _named(await self.memories.all(requester.user), replaces) if is_related else None
        row, replaced = await self.memories.add(requester.user, text, named.text if named else None)
        note = _("No memory was replaced, so the earlier ones stay.") if replaces and not replaced else ""
        return _result(remembered=row.text, replaced=replaced, note=note)

    async def _recall(self, requester: CallContext, query: str) -> Result:
        rows = (await self.memories.search(requester.user, query) or await self.memories.all(requester.user))[
            :FOR_A_SEARCH
        ]
        return Result(
            _as_list(rows, self.memories.embeddings.caveat) if rows else _("Nothing has been remembered yet.")
        )

    async def _forget(self, requester: CallContext, text: str) -> Result:
        if not (row := _named(await self.memories.all(requester.user), text)):
            nearest = [row.text for row in await self.memories.best(requester.user, text, FOR_EACH_TURN)]
            texts = json.dumps(nearest, ensure_ascii=False)
            raise NotFound(_("Nothing was forgotten: give a memory's exact words. The nearest: %(texts)s", texts=texts))
        await self.memories.remove(requester.user, row.id)
        return _result(forgotten=row.text)


def _named(rows: Sequence[MemoryRow], words: str) -> MemoryRow | None:
    """The memory with this text, or the only one that has all of these words. The nearest is not good enough."""
    wanted = set(terms(words))
    same = [row for row in rows if as_words(row.text) == as_words(words).removeprefix("- ")]
    holding = [row for row in rows if wanted and wanted <= set(terms(row.text))]
    holding = [row for row in holding if NEGATION.search(row.text) or not NEGATION.search(words)]
    return same[0] if same else holding[0] if len(holding) == 1 else None


def _as_list(rows: Sequence[MemoryRow], caveat: str) -> str:
    return "\n".join([*(f"- {row.text}" for row in rows), caveat]).strip()


def _result(**fields: object) -> Result:
    return Result(json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False))
