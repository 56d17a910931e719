"""Web search asks a SearXNG server."""

import pytest
from pydantic import SecretStr

from tests.support.in_process import use
from tests.support.post_office import Searxng

pytestmark = pytest.mark.slow


async def test_web_search_gives_links_and_names_its_failures(running):
    with Searxng() as searxng:
        async with running(searxng_url=SecretStr(searxng.url)) as runtime:
            step = await use(runtime, "web_search", "search_web", query="!!g steel & iron", time_range="month")
            outage = await use(runtime, "web_search", "search_web", query="outage")
            searxng.formats = ["html"]
            refused = await use(runtime, "web_search", "search_web", query="steel")

    assert searxng.queries[0] == {"q": "g steel & iron", "time_range": "month", "format": "json"}
    assert [link.uri for link in step.links] == ["https://news.example/steel"]
    assert (outage.status, "too many requests" in outage.result) == ("error", True)
    assert "search.formats" in refused.result
