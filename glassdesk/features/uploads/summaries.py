"""Has the tool that summarises a document of any length. The model takes notes on a few pages at a time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.window import RESULT_SHARE, count_tokens, cut, head_of
from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.context import CallContext
from glassdesk.core.errors import ModelError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import Order, Result
from glassdesk.features.uploads import citations, note_taking
from glassdesk.features.uploads.documents import CUES, PageNumber
from glassdesk.features.uploads.queries import NumberedPage
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.uploads.tools import FileName
from glassdesk.inference.models import Models
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.text.masking.masker import Masker
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

# One request reads this share of the model's window, up to so many tokens. A model skips more of a longer text.
READING_SHARE = 0.3
READING_TOKENS = 30_000
MAX_REQUESTS = 100
NOTES_TOKENS = 20_000
LEAST_WORDS = 60
# A small model keeps to the first pages that it is shown. So it reads the document in at least so many stretches,
# unless each would then have fewer tokens than this.
STRETCHES = 8
STRETCH_TOKENS = 600

_ORDER = (
    r"\bsummari[sz]e (?:(?:this|it)(?:[.,!]| and\b|$)|th(?:is|e) (?:\w+ )?(?:document|contract|pdf)\b)"
    r"|(?:总结|概括)(?:一下)?这[份个](?:文档|合同)|(?:文書|契約書|これ)を要約"
)


@dataclass(frozen=True)
class Part:
    """A part holds the text of a range of pages, or the notes on them."""

    first: int
    last: int
    text: str


@dataclass(frozen=True)
class SummaryTools:
    uploads: Uploads
    db: Database
    models: Models

    @tool(UPLOADS, "read", untrusted=True, cues=CUES, order=Order(_ORDER, "file"))
    async def summarise_document(
        self,
        call: CallContext,
        file: FileName,
        focus: Annotated[str, Schema(description="What the user cares about", maxLength=1000)] = "",
        first_page: PageNumber = 1,
        last_page: PageNumber | None = None,
    ) -> Result:
        """Summarise a document of any length. Keep the page references in your answer."""
        upload, pages = await self.uploads.open_document(call, file, first_page, last_page)
        client = await ModelClient.for_run(call.ctx, self.db, self.models)
        masker = await self.db.run(masks.get_masker)
        parts = await _condense(call, client, pages, masker, focus)
        notes = [part.text for part in parts] + upload.notes
        if len(pages) < upload.pages:
            span = {"a": pages[0][0], "b": pages[-1][0], "n": upload.pages}
            notes.append(await call.tell(_("Only pages %(a)d to %(b)d of %(n)d were summarised.", **span)))
        return Result("\n\n".join(notes))


async def _condense(
    call: CallContext, client: ModelClient, pages: Sequence[NumberedPage], masker: Masker, focus: str
) -> list[Part]:
    """Takes notes on the pages, and then on those notes, until they fit in a result. A short text stays as it is."""
    request_tokens = min(client.model.window * READING_SHARE, READING_TOKENS)
    room = min(client.model.window * RESULT_SHARE * 0.85, NOTES_TOKENS)
    parts = await asyncio.to_thread(_split_into_parts, pages, masker, request_tokens)
    if client.model.constrain:
        all_tokens = await asyncio.to_thread(_count_tokens, parts)
        request_tokens = min(request_tokens, max(all_tokens / STRETCHES, STRETCH_TOKENS))
    while await asyncio.to_thread(_count_tokens, parts) + len(parts) > room:
        batches = await asyncio.to_thread(_join_into_batches, parts, request_tokens)
        if len(batches) > MAX_REQUESTS:
            raise TooLarge(_("That is too long for this model to summarise at once: give a range of pages."))
        least_tokens = min(LEAST_WORDS * 2, room / 3)
        tokens_per_batch = max(room / len(batches) - 12, least_tokens)
        parts = []
        for place, batch in enumerate(batches):
            call.note(_("Reading pages %(a)d to %(b)d", a=batch.first, b=batch.last), place / len(batches))
            notes = await _take_cited_notes(batch, pages, tokens_per_batch, focus, client)
            if notes:
                parts.append(Part(batch.first, batch.last, notes))
        if not parts:
            raise ModelError(_("The model's answer was empty, or cut off."))
        if len(parts) == 1:
            break
    return parts


def _split_into_parts(pages: Sequence[NumberedPage], masker: Masker, max_tokens: float) -> list[Part]:
    """Masks each page, and makes a part of it, or several if it is too long for one request."""
    parts = []
    for number, page in pages:
        text = masker.mask_text(page)
        while piece := head_of(text, max_tokens):
            parts.append(Part(number, number, f"[Page {number}]\n{piece}"))
            text = text[len(piece) :]
    return parts


def _count_tokens(parts: Sequence[Part]) -> float:
    return sum(count_tokens(part.text) for part in parts)


def _join_into_batches(parts: Sequence[Part], max_tokens: float) -> list[Part]:
    batches: list[list[Part]] = []
    room = 0.0
    for part in parts:
        size = count_tokens(part.text)
        if size > room:
            batches.append([])
            room = max_tokens
        batches[-1].append(part)
        room -= size
    return [_join_parts(batch) for batch in batches]


def _join_parts(parts: Sequence[Part]) -> Part:
    return Part(parts[0].first, parts[-1].last, "\n\n".join(part.text for part in parts))


async def _take_cited_notes(
    part: Part, pages: Sequence[NumberedPage], max_tokens: float, focus: str, client: ModelClient
) -> str:
    """Returns the model's notes under the part's range of pages, or an empty text if it took none."""
    notes = await note_taking.take_notes(part.text, max_tokens, focus, client)
    own_pages = {number: page for number, page in pages if part.first <= number <= part.last}
    notes = citations.correct_citations(notes, own_pages)
    if not notes:
        return ""
    return f"[{citations.span_of(part.first, part.last)}]\n{cut(notes, max_tokens)}"
