"""The tool that summarises a document of any length: the model takes notes on a few pages at a time."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.window import RESULT_SHARE, cut, head, tokens
from glassdesk.core.context import CallContext
from glassdesk.core.errors import ModelError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS, Order, Result
from glassdesk.features.uploads import citations, note_taking
from glassdesk.features.uploads.documents import CUES, PAGE, Documents
from glassdesk.features.uploads.service import FILE
from glassdesk.inference.models import Models
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.text.masking.masker import Masker
from glassdesk.toolbox.builtin import Builtin, builtin_tool

# Of the window, and at most: what one request reads. A model skips more of a longer one.
READING_SHARE, READING_TOKENS = 0.3, 30_000
MAX_REQUESTS, NOTES_TOKENS, LEAST_WORDS = 100, 20_000, 60
# A small model keeps to the first pages that it is shown. So it reads at least so many stretches, if not too short.
STRETCHES, STRETCH_TOKENS = 8, 600

_SUMMARISE = builtin_tool(
    UPLOADS,
    "summarise_document",
    "Summarise a document of any length. Keep the page references in your answer.",
    "read",
    ["file"],
    file=FILE,
    focus={"type": "string", "description": "What the user cares about", "maxLength": 1000},
    first_page=PAGE,
    last_page=PAGE,
)


@dataclass(frozen=True)
class Part:
    first: int
    last: int
    text: str


@dataclass(frozen=True)
class Summaries:
    documents: Documents
    db: Database
    models: Models

    def builtins(self) -> list[Builtin]:
        order = r"\bsummari[sz]e (?:(?:this|it)(?:[.,!]| and\b|$)|th(?:is|e) (?:\w+ )?(?:document|contract|pdf)\b)"
        order += r"|(?:总结|概括)(?:一下)?这[份个](?:文档|合同)|(?:文書|契約書|これ)を要約"
        return [Builtin(replace(_SUMMARISE, untrusted=True, cues=CUES, order=Order(order, "file")), self._summarise)]

    async def _summarise(
        self, requester: CallContext, file: str, focus: str = "", first_page: int = 1, last_page: int | None = None
    ) -> Result:
        upload, pages = await self.documents.pages(requester, file, first_page, last_page)
        with requester.ctx.clock.paused():
            asker = ModelClient(requester.ctx, self.db, self.models, await self.models.ready())
        masker = await self.db.run(masks.masker)
        reading = min(asker.model.window * READING_SHARE, READING_TOKENS)
        room = min(asker.model.window * RESULT_SHARE * 0.85, NOTES_TOKENS)
        parts = await asyncio.to_thread(lambda: list(_parts_of(pages, masker, reading)))
        if asker.model.constrain:
            reading = min(reading, max(await asyncio.to_thread(_tokens_in, parts) / STRETCHES, STRETCH_TOKENS))
        while await asyncio.to_thread(_tokens_in, parts) + len(parts) > room:
            batches = await asyncio.to_thread(_batches, parts, reading)
            if len(batches) > MAX_REQUESTS:
                raise TooLarge(_("That is too long for this model to summarise at once: give a range of pages."))
            share, parts = max(room / len(batches) - 12, min(LEAST_WORDS * 2, room / 3)), []
            for place, batch in enumerate(batches):
                requester.note(_("Reading pages %(a)d to %(b)d", a=batch.first, b=batch.last), place / len(batches))
                parts.append(await _notes_on(batch, pages, share, focus, asker))
            if not (parts := [part for part in parts if part.text]):
                raise ModelError(_("The model's answer was empty, or cut off."))
            if len(parts) == 1:
                break
        notes = [*(part.text for part in parts), *upload.notes]
        if len(pages) < upload.pages:
            span = {"a": pages[0][0], "b": pages[-1][0], "n": upload.pages}
            notes.append(await requester.tell(_("Only pages %(a)d to %(b)d of %(n)d were summarised.", **span)))
        return Result("\n\n".join(notes))


def _parts_of(pages: Sequence[tuple[int, str]], masker: Masker, most: float) -> Iterator[Part]:
    for number, page in pages:
        text = masker.mask_text(page)
        while piece := head(text, most):
            yield Part(number, number, f"[Page {number}]\n{piece}")
            text = text[len(piece) :]


def _tokens_in(parts: Sequence[Part]) -> float:
    return sum(tokens(part.text) for part in parts)


def _batches(parts: Sequence[Part], most: float) -> list[Part]:
    batches, room = list[list[Part]](), 0.0
    for part in parts:
        if (room := room - tokens(part.text)) < 0:
            batches.append([])
            room = most - tokens(part.text)
        batches[-1].append(part)
    return [Part(batch[0].first, batch[-1].last, "\n\n".join(part.text for part in batch)) for batch in batches]


async def _notes_on(part: Part, pages: Sequence[tuple[int, str]], most: float, focus: str, asker: ModelClient) -> Part:
    notes = await note_taking.notes_on(part.text, most, focus, asker)
    notes = citations.checked(notes, {number: page for number, page in pages if part.first <= number <= part.last})
    return Part(part.first, part.last, notes and f"[{citations.span_of(part.first, part.last)}]\n{cut(notes, most)}")
