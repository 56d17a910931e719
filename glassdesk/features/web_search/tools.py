"""Defines the tool that searches the web, through SearXNG's API: https://docs.searxng.org/dev/search_api.html"""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Literal

import httpx
from pydantic import BaseModel, ValidationError

from glassdesk.core.cleaning import as_storable
from glassdesk.core.context import CallContext
from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Link, NoReply, NotSent, Result, TimedOut
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

SECONDS = 20
MAX_RESULTS = 6

_CUES = r"\b(?:web|internet|online|news|search|google)\b|搜索|网上|新闻|検索|ネット|ニュース"


class _SearchHit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearchReply(BaseModel):
    results: list[_SearchHit]
    unresponsive_engines: list[list[str]] = []


@dataclass(frozen=True)
class WebSearch:
    settings: Settings

    @tool("web_search", "read", is_private=False, untrusted=True, outside=True, cues=_CUES)
    async def search_web(
        self,
        call: CallContext,
        query: Annotated[str, Schema(pattern=r"\S", maxLength=500)],
        time_range: Literal["day", "month", "year"] | None = None,
    ) -> Result:
        """Search the web. In your answer, link each page that you use."""
        # To SearXNG, a word that begins with one of these chooses an engine, a language, a time-out or a redirect.
        fields = {"q": re.sub(r"(?<!\S)[!:<]+", "", query)}
        if time_range:
            fields["time_range"] = time_range
        reply = await self._ask_searxng(fields)
        hits = [hit for hit in reply.results if re.match(r"https?://\S{1,2000}$", hit.url or "")][:MAX_RESULTS]
        if not hits and reply.unresponsive_engines:
            causes = "; ".join(": ".join(each) for each in reply.unresponsive_engines)
            raise SetupError(_("Nothing was found, and these search engines failed: %(causes)s", causes=causes[:500]))
        links = [Link(as_storable(hit.title or hit.url or "")[:200], as_storable(hit.url or "")) for hit in hits]
        found = [
            {"title": link.name, "url": link.uri, "text": as_storable(hit.content or "")[:400]}
            for link, hit in zip(links, hits, strict=True)
        ]
        return Result(json.dumps({"pages": found}, ensure_ascii=False), links=links)

    async def _ask_searxng(self, fields: dict[str, str]) -> _SearchReply:
        assert self.settings.searxng_url
        address = self.settings.searxng_url.get_secret_value().rstrip("/").removesuffix("/search")
        try:
            async with httpx.AsyncClient(timeout=SECONDS, follow_redirects=True) as client:
                reply = await client.get(f"{address}/search", params=fields | {"format": "json"})
        except httpx.TimeoutException:
            raise TimedOut(_("SearXNG did not answer in %(n)d seconds", n=SECONDS)) from None
        except httpx.HTTPError:
            raise NotSent(_("SearXNG cannot be reached")) from None
        if reply.status_code == httpx.codes.FORBIDDEN:
            raise SetupError(_("SearXNG refuses JSON: an admin must add json to search.formats in its settings.yml."))
        if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise SetupError(_("SearXNG's limiter refused this: try later, or have an admin let Glassdesk pass it."))
        try:
            return _SearchReply.model_validate_json(reply.content)
        except ValidationError:
            raise NoReply(_("SearXNG answered with status %(n)d, and no results", n=reply.status_code)) from None
