"""Posts requests to a server that speaks OpenAI's protocols, and turns its refusals into errors."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from glassdesk.inference.dialect import Body

# Many servers close a connection that has been idle for five seconds.
KEEP_SECONDS = 4
MAX_ERROR_BYTES = 1_000_000


class ProviderError(Exception):
    """A provider has refused a request, or has reported an error within its reply.

    The fields are named like those of the errors of Anthropic's SDK, so that the same code can read both.
    """

    def __init__(self, message: str, body: object, response: aiohttp.ClientResponse | None = None) -> None:
        super().__init__(message)
        self.body = body
        self.code = body.get("code") if isinstance(body, dict) else None
        self.response = response
        self.status_code = response.status if response else None


class Connections:
    """One pool of connections serves all OpenAI-compatible servers."""

    def __init__(self) -> None:
        self.streams = 0  # the replies that are being read

    @asynccontextmanager
    async def reading(self, response: aiohttp.ClientResponse) -> AsyncIterator[None]:
        """Counts a reply among the streams, and releases its connection afterwards."""
        self.streams += 1
        try:
            async with response:
                yield
        finally:
            self.streams -= 1

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json", "User-Agent": "Glassdesk"},
            timeout=aiohttp.ClientTimeout(),
        )

    async def close(self) -> None:
        if "session" in vars(self):
            await self.session.close()


@dataclass(frozen=True)
class Endpoint:
    connections: Connections
    address: str
    headers: Mapping[str, str]
    route: Mapping[str, Any] = field(default_factory=dict)  # aiohttp's options for the proxy and for TLS
    guard: AbstractAsyncContextManager[Any] = field(default_factory=nullcontext)  # held until a reply begins

    async def post(self, path: str, request: Body) -> aiohttp.ClientResponse:
        """Returns the reply as soon as it begins. The caller must release it."""
        url = self.address.rstrip("/") + path
        async with self.guard:
            response = await self.connections.session.post(
                url, data=to_json(request), headers=self.headers, allow_redirects=False, **self.route
            )
        if response.status >= 300:
            async with response:
                raise _error_from(response, await _read_start_of(response))
        return response


def authorize(address: str, key: str) -> dict[str, str]:
    """Returns the header that carries the key, unless the address has a name and a password, which take its place."""
    if urlsplit(address).username:
        return {}
    return {"Authorization": f"Bearer {key}"}


def find_route_to(address: str) -> dict[str, Any]:
    """Finds the environment's proxy and certificates once, where aiohttp would ask another thread for each request."""
    url = urlsplit(address)
    route: dict[str, Any] = {}
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy and not proxy_bypass(url.netloc.rpartition("@")[2]):
        route["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
    if url.scheme == "https":
        import httpx2  # it knows where each system keeps the certificates that it trusts

        route["ssl"] = httpx2.create_ssl_context()
    return route


async def _read_start_of(response: aiohttp.ClientResponse) -> str:
    content = b""
    async for piece in response.content.iter_any():
        content += piece
        if len(content) > MAX_ERROR_BYTES:
            break
    return content.decode(errors="replace").strip()


def _error_from(response: aiohttp.ClientResponse, text: str) -> ProviderError:
    body: object = text
    with suppress(ValueError):
        body = json.loads(text)
    if isinstance(body, dict):
        body = body.get("error", body)
    return ProviderError(f"Error code: {response.status}", body, response)
