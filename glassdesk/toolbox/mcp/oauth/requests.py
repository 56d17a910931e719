"""Sends the requests of a sign-in, and turns their failures into words."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.mcp.errors import as_call_failure
from glassdesk.toolbox.mcp.http import ssl_context

PROVIDER_SECONDS = 20
MAX_REDIRECTS = 5


async def send(method: str, url: str, headers: dict[str, str] | None = None, **body: Any) -> httpx.Response:
    """Sends one request. It follows a redirect only within the same origin, so that no secret goes elsewhere."""
    # Unless it is asked for JSON, GitHub answers with a form.
    headers = {"Accept": "application/json", **(headers or {})}
    async with asyncio.timeout(PROVIDER_SECONDS), httpx.AsyncClient(verify=ssl_context(), timeout=None) as http:
        reply = await http.request(method, url, headers=headers, **body)
        for _redirect in range(MAX_REDIRECTS):
            if not reply.next_request or _target_of(reply.next_request) != _target_of(reply.request):
                break
            reply = await http.send(reply.next_request)
        return reply


def failure(cause: str) -> NotSent:
    return NotSent(_("the sign-in failed: %(cause)s", cause=cause[:300]))


@contextmanager
def explain_failure() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
        raise failure(str(as_call_failure(error))) from error


def _target_of(request: httpx.Request) -> tuple[str, str, bytes]:
    return request.method, request.url.scheme, request.url.netloc
