"""Has the tools that read and search a document, by its pages."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.context import CallContext
from glassdesk.core.tools import Result
from glassdesk.features.uploads.queries import NumberedPage
from glassdesk.features.uploads.service import Uploads
from glassdesk.features.uploads.tools import FileName, join_pages
from glassdesk.inference.lexical import WordIndex
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

READ_LENGTH = 40_000
PASSAGE_LENGTH = 600
MAX_PASSAGES = 5

CUES = (
    r"\.(?:pdf|docx|pptx|txt|md|log|xml|html?|eml|msg)\b|\b(?:document|contract|pages?|slides?)\b"
    r"|文档|合同|文書|契約|ページ"
)
PageNumber = Annotated[int, Schema(minimum=1)]

# A passage ends with a sentence if one ends within its length, and otherwise with a word.
_PASSAGE = rf"(?s).{{1,{PASSAGE_LENGTH}}}(?:[.!?](?=\s)|[。！？]|\Z)|.{{1,{PASSAGE_LENGTH}}}\S{{0,40}}"


@dataclass(frozen=True)
class DocumentTools:
    uploads: Uploads

    @tool(UPLOADS, "read", untrusted=True, cues=CUES)
    async def read_pages(
        self, call: CallContext, file: FileName, first_page: PageNumber = 1, last_page: PageNumber | None = None
    ) -> Result:
        """Read pages of a document."""
        upload, pages = await self.uploads.open_document(call, file, first_page, last_page)
        kept = _take_what_fits(pages)
        return Result(f"{join_pages(kept)}\n\n[Pages {kept[0][0]} to {kept[-1][0]} of {upload.pages}.]")

    @tool(UPLOADS, "read", untrusted=True, cues=CUES)
    async def search_document(
        self,
        call: CallContext,
        file: FileName,
        words: Annotated[str, Schema(description="In the document's language", maxLength=1000)],
    ) -> Result:
        """Find what a document says on a subject. Cite the pages."""
        upload, pages = await self.uploads.open_document(call, file)
        found: dict[str, object] = {"passages": await asyncio.to_thread(_find_best_passages, pages, words)}
        if upload.notes:
            found["notes"] = upload.notes
        return Result(json.dumps(found, ensure_ascii=False))


def _take_what_fits(pages: list[NumberedPage]) -> list[NumberedPage]:
    """Returns the first page however long it is, and as many more as fit in one result."""
    kept: list[NumberedPage] = []
    room = READ_LENGTH
    for number, text in pages:
        room -= len(text)
        if room < 0 and kept:
            break
        kept.append((number, text))
    return kept


def _find_best_passages(pages: list[NumberedPage], words: str) -> list[dict[str, object]]:
    passages = [(number, text.strip()) for number, page in pages for text in re.findall(_PASSAGE, page)]
    scores = WordIndex([text for _number, text in passages]).scores(words)
    ranking = (-scores).argsort(kind="stable")
    best = [passages[place] for place in ranking[:MAX_PASSAGES] if scores[place] > scores.max() / 4]
    return [{"page": number, "text": text} for number, text in best]
