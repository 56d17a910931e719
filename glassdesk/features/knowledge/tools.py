"""Defines the tool that searches collections."""

import json
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import KNOWLEDGE
from glassdesk.core.context import CallContext, RunContext
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Link, Result
from glassdesk.features.knowledge.queries import passages
from glassdesk.features.knowledge.scope import Scope
from glassdesk.features.knowledge.search import Found, PassageSearch
from glassdesk.inference.embeddings import Embeddings
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

PASSAGES_PATH = "/knowledge/passages/"
MAX_NAMES_LISTED = 30


@dataclass(frozen=True)
class KnowledgeTools:
    db: Database
    scope: Scope
    finder: PassageSearch
    embeddings: Embeddings
    public_url: str  # if this is empty, links are relative

    async def has_collections(self, ctx: RunContext) -> bool:
        return bool(await self.scope.of(ctx))

    @tool(KNOWLEDGE, "read", untrusted=True, composed=("query",), offered_if=has_collections)
    async def search(
        self,
        call: CallContext,
        query: Annotated[str, Schema(pattern=r"\S", maxLength=1000)],
        collection: Annotated[str, Schema(description="Leave out to search all", maxLength=100)] = "",
    ) -> Result:
        """Search the team's documents, such as policies and manuals. Cite as [document, p. N](link)."""
        collection_ids = await self._choose_collections(call.ctx, collection)
        found = await self.finder.find(collection_ids, query, call.ctx.author)
        unfinished = await self.db.run(passages.count_unfinished, collection_ids)
        listed = []
        links: dict[str, Link] = {}
        for passage in found.passages:
            link = f"{self.public_url}{PASSAGES_PATH}{passage.id}"
            listed.append({"document": passage.document, "page": passage.page, "text": passage.text, "link": link})
            name = _("%(document)s, page %(n)d", document=passage.document, n=passage.page)
            links.setdefault(name, Link(name, link))
        result: dict[str, object] = {"passages": listed}
        if found.passages and not found.has_good_match:
            result["is_loose"] = True
        notes = self._list_notes(found, unfinished, await self.embeddings.caveat_for(call.ctx.author))
        if notes:
            result["notes"] = notes
        return Result(json.dumps(result, ensure_ascii=False), links=list(links.values()))

    async def _choose_collections(self, ctx: RunContext, name: str) -> list[str]:
        searchable = await self.scope.of(ctx)
        if not name.strip():
            return [collection.id for collection in searchable]
        chosen = [collection.id for collection in searchable if collection.is_named(name)]
        if not chosen:
            names = json.dumps([collection.name for collection in searchable[:MAX_NAMES_LISTED]], ensure_ascii=False)
            raise NotFound(_("There is no such collection. Leave it out, or name one of these: %(names)s", names=names))
        return chosen

    def _list_notes(self, found: Found, unfinished: int, caveat: str) -> list[str]:
        notes = []
        if not found.passages:
            notes.append(_("No good match was found in the documents."))
        elif not found.has_good_match:
            notes.append(_("No good match was found. The nearest passages may not answer the question."))
        if found.is_by_words_alone:
            catching_up = _("Search goes by words, not by meaning, until the documents have been embedded.")
            notes.append(caveat or catching_up)
        if unfinished:
            notes.append(_("Documents that are still being indexed, and were not searched: %(n)d.", n=unfinished))
        notes += [f"{passage.document}: {note}" for passage in found.passages for note in passage.notes]
        return list(dict.fromkeys(notes))
