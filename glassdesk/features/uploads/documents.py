"""The tools that read and search a document, by its pages."""

import asyncio
import json
import re
from dataclasses import dataclass, replace

from glassdesk.core.context import CallContext
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS as SERVER
from glassdesk.core.tools import Result
from glassdesk.features.uploads import queries
from glassdesk.features.uploads.service import FILE, Uploads, marked
from glassdesk.inference.lexical import WordIndex
from glassdesk.store.tables.files import UploadRow
from glassdesk.toolbox.builtin import Builtin, builtin_tool

READ_LENGTH, PASSAGE_LENGTH, PASSAGES = 40_000, 600, 5

CUES = r"\.(?:pdf|docx|txt|md|log|xml|html?|eml)\b|\b(?:document|contract|pages?)\b|文档|合同|文書|契約|ページ"
PAGE = {"type": "integer", "minimum": 1}
_READ = builtin_tool(
    SERVER, "read_pages", "Read pages of a document.", "read", ["file"], file=FILE, first_page=PAGE, last_page=PAGE
)
_SEARCH = builtin_tool(
    SERVER,
    "search_document",
    "Find what a document says on a subject. Cite the pages.",
    "read",
    ["file", "words"],
    file=FILE,
    words={"type": "string", "description": "In the document's language", "maxLength": 1000},
)


@dataclass(frozen=True)
class Documents:
    uploads: Uploads

    def builtins(self) -> list[Builtin]:
        runs = ((_READ, self._read_pages), (_SEARCH, self._search_document))
        return [Builtin(replace(tool, untrusted=True, cues=CUES), run) for tool, run in runs]

    async def pages(
        self, requester: CallContext, file: str, first: int = 1, last: int | None = None
    ) -> tuple[UploadRow, list[tuple[int, str]]]:
        upload = await self.uploads.opened(requester, file)
        if not upload.pages:
            raise Invalid(_("%(name)s has no pages of text. A table is read with a query.", name=upload.name))
        if not first <= (last := min(last or upload.pages, upload.pages)):
            raise Invalid(_("%(name)s has pages 1 to %(n)d.", name=upload.name, n=upload.pages))
        return upload, await self.uploads.db.run(queries.pages, upload.id, int(first), int(last))

    async def _read_pages(
        self, requester: CallContext, file: str, first_page: int = 1, last_page: int | None = None
    ) -> Result:
        upload, pages = await self.pages(requester, file, first_page, last_page)
        room, kept = READ_LENGTH, pages[:0]
        for page in pages:
            if (room := room - len(page[1])) < 0 and kept:
                break
            kept.append(page)
        return Result(f"{marked(kept)}\n\n[Pages {kept[0][0]} to {kept[-1][0]} of {upload.pages}.]")

    async def _search_document(self, requester: CallContext, file: str, words: str) -> Result:
        upload, pages = await self.pages(requester, file)
        found = {"passages": await asyncio.to_thread(_best_passages, pages, words)}
        return Result(json.dumps(found | ({"notes": upload.notes} if upload.notes else {}), ensure_ascii=False))


def _best_passages(pages: list[tuple[int, str]], words: str) -> list[dict[str, object]]:
    whole_sentences = rf"(?s).{{1,{PASSAGE_LENGTH}}}(?:[.!?](?=\s)|[。！？]|\Z)|.{{1,{PASSAGE_LENGTH}}}\S{{0,40}}"
    passages = [(number, text.strip()) for number, page in pages for text in re.findall(whole_sentences, page)]
    scores = WordIndex([text for _number, text in passages]).scores(words)
    best = [place for place in (-scores).argsort(kind="stable")[:PASSAGES] if scores[place] > scores.max() / 4]
    return [{"page": passages[place][0], "text": passages[place][1]} for place in best]
